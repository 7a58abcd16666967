noinst_LTLIBRARIES += %D%/libdispatch.la
%C%_libdispatch_la_SOURCES = \
	%D%/base.c \
	%D%/base.h \
	%D%/base_access.h \
	%D%/cache_sweep.c \
	%D%/cache_sweep.h \
	%D%/callee.h \
	%D%/common_timeout.c \
	%D%/compat.c \
	%D%/config.c \
	%D%/config.h \
	%D%/debug.c \
	%D%/debug.h \
	%D%/defer.c \
	%D%/defer.h \
	%D%/dispatch.c \
	%D%/early_write.c \
	%D%/early_write.h \
	%D%/event.c \
	%D%/event.h \
	%D%/free_hook.h \
	%D%/inspect.c \
	%D%/io.c \
	%D%/io.h \
	%D%/pending.c \
	%D%/queues.c \
	%D%/queues.h \
	%D%/signal.c \
	%D%/signal.h \
	%D%/time.c \
	%D%/timeout.c \
	%D%/timeout.h \
	%D%/tuning.c \
	%D%/version.c \
	%D%/watch.c \
	%D%/watch.h
include %D%/observe/local.mk
