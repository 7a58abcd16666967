lib_sys_libsys_la_SOURCES += \
	%D%/address.c \
	%D%/calendar.c \
	%D%/child.c \
	%D%/clock.c \
	%D%/datagram.c \
	%D%/date_alarm.c \
	%D%/decimal.c \
	%D%/descriptor.c \
	%D%/entropy.c \
	%D%/env.c \
	%D%/file.c \
	%D%/file_version.c \
	%D%/fork.c \
	%D%/name_service.c \
	%D%/notifier.c \
	%D%/path.c \
	%D%/path_status.c \
	%D%/result.h \
	%D%/signal.c \
	%D%/sigpipe.c \
	%D%/socket.c \
	%D%/socket_io.c \
	%D%/socket_options.c \
	%D%/symbol.c \
	%D%/thread.c \
	%D%/thread_hooks.c \
	%D%/wakeup.c
