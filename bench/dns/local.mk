BENCHMARKS += %D%/event %D%/floor
%C%_event_SOURCES = %D%/event_lookup.c %D%/event_hosts.c %D%/names.h
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)

%C%_floor_SOURCES = %D%/floor.c %D%/names.h
%C%_floor_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_floor_CFLAGS = $(BENCH_CFLAGS)
%C%_floor_LDFLAGS = $(PROGRAM_LINKING)
%C%_floor_LDADD = $(BENCH_LIBS)
