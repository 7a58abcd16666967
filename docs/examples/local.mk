# Each example is a whole program that needs no arguments and exits with 0 only if it saw what it
# sets out to show. `make` builds those in EXAMPLES, and `make check` runs them.
EXAMPLES =

EXAMPLES += %D%/priorities
%C%_priorities_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_priorities_CFLAGS = $(PROGRAM_CFLAGS)
%C%_priorities_LDFLAGS = $(PROGRAM_LINKING)
%C%_priorities_LDADD = libevent_core.la

EXAMPLES += %D%/starvation
%C%_starvation_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_starvation_CFLAGS = $(PROGRAM_CFLAGS)
%C%_starvation_LDFLAGS = $(PROGRAM_LINKING)
%C%_starvation_LDADD = libevent_core.la

if LIBEV
EXAMPLES += %D%/libev_priorities
%C%_libev_priorities_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_libev_priorities_CFLAGS = $(PROGRAM_CFLAGS)
%C%_libev_priorities_LDFLAGS = $(PROGRAM_LINKING)
%C%_libev_priorities_LDADD = libev.la
endif

EXAMPLES += %D%/http_upload
%C%_http_upload_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_http_upload_CFLAGS = $(PROGRAM_CFLAGS)
%C%_http_upload_LDFLAGS = $(PROGRAM_LINKING)
%C%_http_upload_LDADD = libevent_extra.la libevent_core.la

EXAMPLES += %D%/http_gone
%C%_http_gone_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_http_gone_CFLAGS = $(PROGRAM_CFLAGS)
%C%_http_gone_LDFLAGS = $(PROGRAM_LINKING)
%C%_http_gone_LDADD = libevent_extra.la libevent_core.la

EXAMPLES += %D%/websocket_chat
%C%_websocket_chat_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_websocket_chat_CFLAGS = $(PROGRAM_CFLAGS)
%C%_websocket_chat_LDFLAGS = $(PROGRAM_LINKING)
%C%_websocket_chat_LDADD = libevent_extra.la libevent_core.la

EXAMPLES += %D%/graceful_close
%C%_graceful_close_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_graceful_close_CFLAGS = $(PROGRAM_CFLAGS)
%C%_graceful_close_LDFLAGS = $(PROGRAM_LINKING)
%C%_graceful_close_LDADD = libevent_core.la
