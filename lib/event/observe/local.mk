lib_event_libdispatch_la_SOURCES += \
	%D%/observer.c \
	%D%/observer.h \
	%D%/slow_log.c \
	%D%/stats.c \
	%D%/symbol.c \
	%D%/symbol.h \
	%D%/timeline.c \
	%D%/timeline.h
