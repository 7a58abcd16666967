check_PROGRAMS += %D%/check
EXTRA_DIST += %D%/client.py
%C%_check_SOURCES = %D%/scene.c %D%/scene.h %D%/handshake.c %D%/frames.c %D%/lifetimes.c \
	%D%/limits.c %D%/pace.c %D%/threads.c %D%/python.c %D%/tls.c %D%/faults.c \
	%D%/client.c %D%/controls.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS) $(OPENSSL_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(TLS_TEST_LIBS) $(API_TEST_LIBS)
