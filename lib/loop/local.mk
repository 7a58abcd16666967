noinst_LTLIBRARIES += %D%/libloop.la
%C%_libloop_la_SOURCES = \
	%D%/fdtable.c \
	%D%/fdtable.h \
	%D%/loop.c \
	%D%/loop.h \
	%D%/signals.c \
	%D%/signals.h \
	%D%/timers.c \
	%D%/timers.h
