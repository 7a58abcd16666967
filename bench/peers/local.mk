if OPENSSL
BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event.c %D%/wrk.c %D%/wrk.h test/support/tls.c $(BENCH_WEB_FILES)
%C%_event_CPPFLAGS = $(BENCH_TLS_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = libevent_extra.la $(BENCH_TLS_LIBS) $(BENCH_EVENT_LIBS)

BENCHMARKS += %D%/nginx
%C%_nginx_SOURCES = %D%/nginx.c %D%/wrk.c %D%/wrk.h test/support/tls.c
%C%_nginx_CPPFLAGS = $(BENCH_TLS_CPPFLAGS)
%C%_nginx_CFLAGS = $(BENCH_CFLAGS)
%C%_nginx_LDFLAGS = $(PROGRAM_LINKING)
%C%_nginx_LDADD = $(BENCH_LIBS) $(OPENSSL_LIBS)

BENCHMARKS += %D%/h2o
%C%_h2o_SOURCES = %D%/h2o.c %D%/wrk.c %D%/wrk.h test/support/tls.c
%C%_h2o_CPPFLAGS = $(BENCH_TLS_CPPFLAGS)
%C%_h2o_CFLAGS = $(BENCH_CFLAGS)
%C%_h2o_LDFLAGS = $(PROGRAM_LINKING)
%C%_h2o_LDADD = $(BENCH_LIBS) $(OPENSSL_LIBS)
endif
