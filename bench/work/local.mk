BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event.c %D%/jobs.h
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = $(BENCH_EVENT_LIBS)

if LIBUV
BENCHMARKS += %D%/uv
%C%_uv_SOURCES = %D%/uv.c %D%/jobs.h
%C%_uv_CPPFLAGS = $(BENCH_CPPFLAGS) $(LIBUV_CFLAGS)
%C%_uv_CFLAGS = $(BENCH_CFLAGS)
%C%_uv_LDFLAGS = $(PROGRAM_LINKING)
%C%_uv_LDADD = $(BENCH_LIBS) $(LIBUV_LIBS)
endif
