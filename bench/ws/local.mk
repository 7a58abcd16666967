BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event.c %D%/peer.c %D%/peer.h
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)

BENCHMARKS += %D%/floor
%C%_floor_SOURCES = %D%/floor.c %D%/peer.c
%C%_floor_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_floor_CFLAGS = $(BENCH_CFLAGS)
%C%_floor_LDADD = $(BENCH_LIBS)
