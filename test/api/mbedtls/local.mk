check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/contexts.c %D%/engine.c %D%/engine.h %D%/faults.c \
	$(tests_of_any_tls_library)
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS) $(OPENSSL_CFLAGS) $(MBEDTLS_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la libevent_mbedtls.la $(MBEDTLS_LIBS) $(TLS_TEST_LIBS) \
	$(API_TEST_LIBS)
