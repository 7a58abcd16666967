BENCH_WEB_FILES = %D%/files.c %D%/files.h bench/http/browser.c

BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/event_requests.c %D%/event_replies.c %D%/event_elsewhere.c \
	$(BENCH_WEB_FILES)
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)

if OPENSSL
BENCHMARKS += %D%/event-https
%C%_event_https_SOURCES = %D%/event_https.c $(BENCH_WEB_FILES) $(BENCH_TLS_CLIENT)
%C%_event_https_CPPFLAGS = $(BENCH_TLS_CPPFLAGS)
%C%_event_https_CFLAGS = $(BENCH_CFLAGS)
%C%_event_https_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_https_LDADD = libevent_extra.la $(BENCH_TLS_LIBS) $(BENCH_EVENT_LIBS)
endif
