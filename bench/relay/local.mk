BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event_broadcast.c %D%/event_proxy.c
%C%_event_SOURCES += %D%/echo_proxy.c %D%/echo_proxy.h %D%/event_messages.c %D%/event_small_proxy.c
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = $(BENCH_EVENT_LIBS)

if OPENSSL
BENCHMARKS += %D%/event-tls
%C%_event_tls_SOURCES = %D%/echo_proxy.c %D%/event_tls_proxy.c $(BENCH_TLS_CLIENT)
%C%_event_tls_CPPFLAGS = $(BENCH_TLS_CPPFLAGS)
%C%_event_tls_CFLAGS = $(BENCH_CFLAGS)
%C%_event_tls_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_tls_LDADD = $(BENCH_TLS_LIBS) $(BENCH_EVENT_LIBS)
endif
