lib_sys_libsys_la_SOURCES += \
	%D%/clock.c \
	%D%/datagram.c \
	%D%/error.c \
	%D%/file.c \
	%D%/name_service.c \
	%D%/process.c \
	%D%/queue.h \
	%D%/result.h \
	%D%/signal.c \
	%D%/socket.c \
	%D%/socket_io.c \
	%D%/socket_options.c \
	%D%/socket_pair.c \
	%D%/socket_pair.h \
	%D%/symbol.c \
	%D%/thread.c \
	%D%/thread_hooks.c \
	%D%/wakeup.c
