# Each library has a hidden copy of libsys. The state that they share is libhooks, of which there
# is one.
noinst_LTLIBRARIES += %D%/libhooks.la %D%/libsys.la
%C%_libhooks_la_SOURCES = %D%/hooks.c %D%/hooks.h
%C%_libhooks_la_SOURCES += %D%/cache.c %D%/cache.h
%C%_libsys_la_SOURCES = \
	%D%/address.h \
	%D%/addrinfo.h \
	%D%/alloc.c \
	%D%/alloc.h \
	%D%/assert.h \
	%D%/calendar.h \
	%D%/child.h \
	%D%/clock.h \
	%D%/compiler.h \
	%D%/datagram.h \
	%D%/date_alarm.h \
	%D%/decimal.h \
	%D%/descriptor.h \
	%D%/entropy.h \
	%D%/env.c \
	%D%/env.h \
	%D%/error.h \
	%D%/file.c \
	%D%/file.h \
	%D%/file_version.h \
	%D%/fork.h \
	%D%/hash.c \
	%D%/hash.h \
	%D%/iovec.h \
	%D%/lock.c \
	%D%/lock.h \
	%D%/log.c \
	%D%/log.h \
	%D%/map.c \
	%D%/map.h \
	%D%/name_service.h \
	%D%/notifier.h \
	%D%/once.h \
	%D%/path.h \
	%D%/path_status.h \
	%D%/queue.h \
	%D%/random_pool.c \
	%D%/read_file.c \
	%D%/read_file.h \
	%D%/scan.c \
	%D%/scan.h \
	%D%/signal.h \
	%D%/sigpipe.h \
	%D%/socket.h \
	%D%/splice.c \
	%D%/splice.h \
	%D%/symbol.h \
	%D%/text.h \
	%D%/thread.h \
	%D%/wakeup.h
if WINDOWS
include %D%/windows/local.mk
else
include %D%/posix/local.mk
endif
