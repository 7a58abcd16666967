BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event_calls.c %D%/event_lookups.c %D%/event_own_io.c %D%/event_process.c
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)
