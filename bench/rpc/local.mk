if PYTHON
BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/calls.c %D%/text.c
nodist_%C%_event_SOURCES = %D%/order.gen.c
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS) -I%D%
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)
$(%C%_event_OBJECTS): %D%/order.gen.c
%D%/order.gen.c: event_rpcgen.py
# So that clang-tidy finds the header after the tests have run.
check_DATA = %D%/order.gen.c
CLEANFILES += %D%/order.gen.c %D%/order.gen.h
endif
EXTRA_DIST += %D%/order.rpc
