noinst_LTLIBRARIES += %D%/libwatchers.la
%C%_libwatchers_la_SOURCES = %D%/state.h %D%/watcher.h %D%/deadline.h %D%/index.c %D%/index.h \
	%D%/process.c %D%/loop.c %D%/run.c %D%/pending.c %D%/clock.c %D%/verify.c \
	%D%/io.c %D%/timer.c %D%/periodic.c %D%/signal.c %D%/child.c %D%/stat.c %D%/phases.c \
	%D%/async.c %D%/embed.c %D%/once.c %D%/event_compat.c
