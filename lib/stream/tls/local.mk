lib_stream_libstream_la_SOURCES += \
	%D%/control.c \
	%D%/decrypt.c \
	%D%/encrypt.c \
	%D%/endings.c \
	%D%/engine.h \
	%D%/failure.h \
	%D%/handshake.c \
	%D%/io.c \
	%D%/io.h \
	%D%/read.c \
	%D%/socket.c \
	%D%/state.c \
	%D%/state.h \
	%D%/tls.h \
	%D%/transport.c \
	%D%/write.c
