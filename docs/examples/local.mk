# `make` builds the examples and `make check` runs them. Those in EXAMPLES need no arguments, and
# exit with 0 only if they saw what they set out to show. Those in EXAMPLE_TOOLS need a peer, which
# test/examples.py provides.
EXAMPLES =
EXAMPLE_TOOLS =

EXTRA_DIST += %D%/cmake/CMakeLists.txt

EXAMPLES += %D%/hello
%C%_hello_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_hello_CFLAGS = $(PROGRAM_CFLAGS)
%C%_hello_LDFLAGS = $(PROGRAM_LINKING)
%C%_hello_LDADD = libevent_core.la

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

EXAMPLES += %D%/http_hash
%C%_http_hash_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_http_hash_CFLAGS = $(PROGRAM_CFLAGS)
%C%_http_hash_LDFLAGS = $(PROGRAM_LINKING)
%C%_http_hash_LDADD = libevent_extra.la libevent_core.la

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

EXAMPLE_TOOLS += %D%/echo_server
%C%_echo_server_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_echo_server_CFLAGS = $(PROGRAM_CFLAGS)
%C%_echo_server_LDFLAGS = $(PROGRAM_LINKING)
%C%_echo_server_LDADD = libevent_core.la

EXAMPLE_TOOLS += %D%/dns_lookup
%C%_dns_lookup_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_dns_lookup_CFLAGS = $(PROGRAM_CFLAGS)
%C%_dns_lookup_LDFLAGS = $(PROGRAM_LINKING)
%C%_dns_lookup_LDADD = libevent_extra.la libevent_core.la

EXAMPLE_TOOLS += %D%/srv_connect
%C%_srv_connect_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_srv_connect_CFLAGS = $(PROGRAM_CFLAGS)
%C%_srv_connect_LDFLAGS = $(PROGRAM_LINKING)
%C%_srv_connect_LDADD = libevent_extra.la libevent_core.la

if THREADS
EXAMPLE_TOOLS += %D%/base_per_core
%C%_base_per_core_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_base_per_core_CFLAGS = $(PROGRAM_CFLAGS)
%C%_base_per_core_LDFLAGS = $(PROGRAM_LINKING)
%C%_base_per_core_LDADD = libevent_pthreads.la libevent_extra.la libevent_core.la
endif

if OPENSSL
EXAMPLE_TOOLS += %D%/proxy
%C%_proxy_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_proxy_CFLAGS = $(PROGRAM_CFLAGS) $(OPENSSL_CFLAGS)
%C%_proxy_LDFLAGS = $(PROGRAM_LINKING)
%C%_proxy_LDADD = libevent_openssl.la libevent_core.la $(OPENSSL_LIBS)

EXAMPLE_TOOLS += %D%/https_server
%C%_https_server_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_https_server_CFLAGS = $(PROGRAM_CFLAGS) $(OPENSSL_CFLAGS)
%C%_https_server_LDFLAGS = $(PROGRAM_LINKING)
%C%_https_server_LDADD = libevent_openssl.la libevent_extra.la libevent_core.la $(OPENSSL_LIBS)

EXAMPLE_TOOLS += %D%/https_service
%C%_https_service_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_https_service_CFLAGS = $(PROGRAM_CFLAGS) $(OPENSSL_CFLAGS)
%C%_https_service_LDFLAGS = $(PROGRAM_LINKING)
%C%_https_service_LDADD = libevent_openssl.la libevent_extra.la libevent_core.la $(OPENSSL_LIBS)

EXAMPLE_TOOLS += %D%/websocket_client
%C%_websocket_client_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_websocket_client_CFLAGS = $(PROGRAM_CFLAGS) $(OPENSSL_CFLAGS)
%C%_websocket_client_LDFLAGS = $(PROGRAM_LINKING)
%C%_websocket_client_LDADD = libevent_openssl.la libevent_extra.la libevent_core.la $(OPENSSL_LIBS)

EXAMPLE_TOOLS += %D%/https_client
%C%_https_client_CPPFLAGS = $(PUBLIC_CPPFLAGS)
%C%_https_client_CFLAGS = $(PROGRAM_CFLAGS) $(OPENSSL_CFLAGS)
%C%_https_client_LDFLAGS = $(PROGRAM_LINKING)
%C%_https_client_LDADD = libevent_openssl.la libevent_extra.la libevent_core.la $(OPENSSL_LIBS)
endif
