check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/scene.c %D%/scene.h %D%/secure.c %D%/secure.h %D%/headers.c \
	%D%/listening.c %D%/routing.c %D%/server_parsing.c %D%/server_limits.c \
	%D%/server_replies.c %D%/server_lifetimes.c %D%/server_timeouts.c %D%/uploads.c \
	%D%/client_messages.c %D%/client_lifetimes.c %D%/client_connecting.c %D%/https.c \
	%D%/peers.c %D%/memory.c %D%/random_use.c
%C%_check_SOURCES += %D%/later_names.c %D%/server_closing.c %D%/splitting.c %D%/callbacks.c \
	%D%/faults.c
%C%_check_SOURCES += %D%/client_outcomes.c %D%/client_streaming.c %D%/client_sandbox.c %D%/private_calls.c
%C%_check_SOURCES += %D%/pace.c %D%/workers.c
%C%_check_SOURCES += %D%/drain.c %D%/pipeline.c %D%/shortage.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS) $(OPENSSL_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(TLS_TEST_LIBS) $(API_TEST_LIBS)
