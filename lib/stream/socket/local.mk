lib_stream_libstream_la_SOURCES += \
	%D%/batch.c \
	%D%/batch.h \
	%D%/connect.c \
	%D%/descriptor.c \
	%D%/descriptor.h \
	%D%/resolver.h \
	%D%/socket.c
