noinst_LTLIBRARIES += %D%/libdispatch.la
%C%_libdispatch_la_SOURCES = %D%/active.c %D%/active.h %D%/base.c %D%/base.h %D%/common_timeout.c \
	%D%/compat.c %D%/config.c %D%/config.h %D%/debug.c %D%/debug.h %D%/defer.c %D%/defer.h \
	%D%/dispatch.c %D%/event.c %D%/event.h %D%/inspect.c %D%/io.c %D%/io.h %D%/optimistic.c \
	%D%/pending.c %D%/signal.c %D%/signal.h %D%/time.c %D%/timeout.c %D%/timeout.h %D%/version.c \
	%D%/watch.c %D%/watch.h
%C%_libdispatch_la_SOURCES += %D%/observer.c %D%/observer.h %D%/stats.c %D%/symbol.c %D%/symbol.h \
	%D%/trace.c %D%/trace.h %D%/tuning.c
%C%_libdispatch_la_SOURCES += %D%/cache_sweep.c %D%/cache_sweep.h
