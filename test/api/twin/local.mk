check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/allowed.c %D%/allowed.h %D%/compare.c %D%/http.c \
	%D%/large_reads.c %D%/peer.c %D%/peer.h %D%/program.c %D%/program.h \
	%D%/stream.c %D%/stream.h
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS) $(OPENSSL_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(TLS_TEST_LIBS) $(API_TEST_LIBS)
if OPENSSL
%C%_check_SOURCES += %D%/tls.c
endif
TESTS += test/twin_rows
EXTRA_DIST += test/twin_rows
