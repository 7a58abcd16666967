BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event.c %D%/ends.c %D%/ends.h
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = $(BENCH_EVENT_LIBS)

BENCHMARKS += %D%/haproxy
%C%_haproxy_SOURCES = %D%/haproxy.c %D%/ends.c %D%/ends.h
%C%_haproxy_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_haproxy_CFLAGS = $(BENCH_CFLAGS)
%C%_haproxy_LDFLAGS = $(PROGRAM_LINKING)
%C%_haproxy_LDADD = $(BENCH_LIBS)
