# test/api/mbedtls has these too.
tests_of_any_tls_library = %D%/close.c %D%/endings.c %D%/engine.h %D%/flow.c %D%/handshake.c \
	%D%/https.c %D%/link.c %D%/link.h %D%/pace.c %D%/relay.c %D%/renegotiation.c \
	%D%/traffic.c test/api/stream/rig.c

check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/callbacks.c %D%/client.c %D%/creation.c %D%/faults.c %D%/openssl.c \
	%D%/openssl_engine.c %D%/openssl_engine.h %D%/own_calls.c %D%/own_io.c %D%/programs.c \
	%D%/racing.c $(tests_of_any_tls_library)
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS) $(OPENSSL_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(TLS_TEST_LIBS) $(API_TEST_LIBS)
