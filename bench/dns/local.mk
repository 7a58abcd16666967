BENCHMARKS += %D%/event %D%/floor
%C%_event_SOURCES = %D%/event_lookup.c %D%/event_hosts.c %D%/event_resolver.c %D%/names.h \
	%D%/nameserver.c %D%/nameserver.h
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)

%C%_floor_SOURCES = %D%/floor.c %D%/names.h %D%/nameserver.c %D%/nameserver.h
%C%_floor_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_floor_CFLAGS = $(BENCH_CFLAGS)
%C%_floor_LDFLAGS = $(PROGRAM_LINKING)
%C%_floor_LDADD = $(BENCH_LIBS)

if CARES
BENCHMARKS += %D%/cares
%C%_cares_SOURCES = %D%/cares.c %D%/names.h %D%/nameserver.c %D%/nameserver.h
%C%_cares_CPPFLAGS = $(BENCH_CPPFLAGS) $(CARES_CFLAGS)
%C%_cares_CFLAGS = $(BENCH_CFLAGS) -Wno-deprecated-declarations
%C%_cares_LDFLAGS = $(PROGRAM_LINKING)
%C%_cares_LDADD = $(BENCH_LIBS) $(CARES_LIBS)
endif
