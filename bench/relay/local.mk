BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event_broadcast.c %D%/event_proxy.c
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = $(BENCH_EVENT_LIBS)
