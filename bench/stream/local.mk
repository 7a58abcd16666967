BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event_local.c %D%/event_server.c %D%/workloads.h %D%/neighbours.c \
	%D%/neighbours.h
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = $(BENCH_EVENT_LIBS)

BENCHMARKS += %D%/floor
%C%_floor_SOURCES = %D%/by_hand.h %D%/floor.c
%C%_floor_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_floor_CFLAGS = $(BENCH_CFLAGS)
%C%_floor_LDADD = $(BENCH_LIBS)

if SYSTEM_LIBEV
BENCHMARKS += %D%/ev
%C%_ev_SOURCES = %D%/ev.c
%C%_ev_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_ev_CFLAGS = $(BENCH_CFLAGS)
%C%_ev_LDADD = $(BENCH_EV_LIBS)
endif

if LIBUV
BENCHMARKS += %D%/uv
%C%_uv_SOURCES = %D%/uv.c
%C%_uv_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_uv_CFLAGS = $(BENCH_CFLAGS) $(LIBUV_CFLAGS)
%C%_uv_LDADD = $(BENCH_LIBS) $(LIBUV_LIBS)
endif
