# `make check` runs it for a moment.
check_PROGRAMS += %D%/soak
%C%_soak_SOURCES = %D%/soak.h %D%/errands.c %D%/gauges.c %D%/main.c %D%/peers.c %D%/script.c \
	%D%/server.c %D%/watch.c
%C%_soak_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_soak_CFLAGS = $(PROGRAM_CFLAGS) $(macos_calls) $(OPENSSL_CFLAGS)
%C%_soak_LDFLAGS = $(TEST_LINKING)
%C%_soak_LDADD = $(TLS_TEST_LIBS) libevent_extra.la libevent_core.la

SOAK_SECONDS = 600
SOAK_CONNECTIONS = 9000
soak: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) %D%/soak
	%D%/soak $(SOAK_SECONDS) $(SOAK_CONNECTIONS)
