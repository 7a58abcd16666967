BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/ring.c %D%/ring.h %D%/event.c
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = $(BENCH_EVENT_LIBS)

if SYSTEM_LIBEV
BENCHMARKS += %D%/ev
%C%_ev_SOURCES = %D%/ring.c %D%/ring.h %D%/ev.c
%C%_ev_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_ev_CFLAGS = $(BENCH_CFLAGS) -fno-strict-aliasing
%C%_ev_LDFLAGS = $(PROGRAM_LINKING)
%C%_ev_LDADD = $(BENCH_EV_LIBS)
endif

if LIBUV
BENCHMARKS += %D%/uv
%C%_uv_SOURCES = %D%/ring.c %D%/ring.h %D%/uv.c
%C%_uv_CPPFLAGS = $(BENCH_CPPFLAGS) $(LIBUV_CFLAGS)
%C%_uv_CFLAGS = $(BENCH_CFLAGS)
%C%_uv_LDFLAGS = $(PROGRAM_LINKING)
%C%_uv_LDADD = $(BENCH_LIBS) $(LIBUV_LIBS)
endif

if EPOLL
BENCHMARKS += %D%/floor
%C%_floor_SOURCES = %D%/ring.c %D%/ring.h %D%/floor.c
%C%_floor_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_floor_CFLAGS = $(BENCH_CFLAGS)
%C%_floor_LDFLAGS = $(PROGRAM_LINKING)
%C%_floor_LDADD = $(BENCH_LIBS)
endif
