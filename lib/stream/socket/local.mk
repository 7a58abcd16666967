lib_stream_libstream_la_SOURCES += \
	%D%/batch.c \
	%D%/batch.h \
	%D%/bind.c \
	%D%/connect.c \
	%D%/connector.c \
	%D%/connector.h \
	%D%/descriptor.c \
	%D%/descriptor.h \
	%D%/io.h \
	%D%/race.c \
	%D%/race.h \
	%D%/read.c \
	%D%/resolver.h \
	%D%/socket.c \
	%D%/state.h \
	%D%/write.c
