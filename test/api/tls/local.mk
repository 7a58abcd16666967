check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/close.c %D%/creation.c %D%/endings.c %D%/flow.c %D%/handshake.c \
	%D%/link.c %D%/link.h %D%/faults.c %D%/own_calls.c %D%/programs.c %D%/renegotiation.c \
	%D%/callbacks.c %D%/client.c %D%/https.c %D%/own_io.c %D%/pace.c %D%/racing.c %D%/traffic.c \
	test/api/stream/rig.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS) $(OPENSSL_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(TLS_TEST_LIBS) $(API_TEST_LIBS)
