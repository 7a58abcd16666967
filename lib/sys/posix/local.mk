lib_sys_libsys_la_SOURCES += \
	%D%/result.h \
	%D%/socket.c \
	%D%/socket_io.c \
	%D%/socket_options.c
