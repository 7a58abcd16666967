BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/browser.c %D%/browser.h %D%/event_server.c %D%/event_client.c
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)

BENCHMARKS += %D%/floor
%C%_floor_SOURCES = %D%/browser.c %D%/browser.h %D%/floor.c
%C%_floor_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_floor_CFLAGS = $(BENCH_CFLAGS)
%C%_floor_LDFLAGS = $(PROGRAM_LINKING)
%C%_floor_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)

if OPENSSL
BENCHMARKS += %D%/event-https
%C%_event_https_SOURCES = %D%/browser.c %D%/browser.h %D%/event_https.c %D%/https.h \
	$(BENCH_TLS_CLIENT)
%C%_event_https_CPPFLAGS = $(BENCH_TLS_CPPFLAGS)
%C%_event_https_CFLAGS = $(BENCH_CFLAGS)
%C%_event_https_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_https_LDADD = libevent_extra.la $(BENCH_TLS_LIBS) $(BENCH_EVENT_LIBS)
endif
