if OPENSSL
# What any benchmark with a TLS client needs.
BENCH_TLS_CLIENT = %D%/client.c %D%/client.h test/support/tls.c
BENCH_TLS_CPPFLAGS = $(BENCH_CPPFLAGS) -I$(srcdir)/test $(OPENSSL_CFLAGS)
BENCH_TLS_LIBS = libevent_openssl.la $(OPENSSL_LIBS)

BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event.c bench/stream/neighbours.c $(BENCH_TLS_CLIENT)
%C%_event_CPPFLAGS = $(BENCH_TLS_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = $(BENCH_TLS_LIBS) $(BENCH_EVENT_LIBS)

BENCHMARKS += %D%/floor
%C%_floor_SOURCES = %D%/floor.c $(BENCH_TLS_CLIENT)
%C%_floor_CPPFLAGS = $(BENCH_TLS_CPPFLAGS)
%C%_floor_CFLAGS = $(BENCH_CFLAGS)
%C%_floor_LDADD = $(BENCH_LIBS) $(OPENSSL_LIBS)
endif
