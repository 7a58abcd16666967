check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/fixture.c %D%/fixture.h %D%/zone.c %D%/zone.h
%C%_check_SOURCES += %D%/base_first.c %D%/bursts.c %D%/families.c
%C%_check_SOURCES += %D%/cache.c %D%/compat.c %D%/connect.c %D%/files.c %D%/getaddrinfo.c
%C%_check_SOURCES += %D%/lifetime.c %D%/lookup.c %D%/nameservers.c %D%/peers.c %D%/replies.c
%C%_check_SOURCES += %D%/search.c %D%/server.c %D%/server_tcp.c %D%/stress.c %D%/tcp.c
%C%_check_SOURCES += %D%/file_results.c %D%/both_families.c %D%/closed_ports.c %D%/sandbox.c
%C%_check_SOURCES += %D%/happy_eyeballs.c %D%/records.c %D%/reloading.c
%C%_check_SOURCES += %D%/own_address.c %D%/source_ports.c
%C%_check_SOURCES += %D%/faults.c %D%/rare_cases.c %D%/reentry.c
%C%_check_SOURCES += %D%/adapters.c
if THREADS
%C%_check_SOURCES += %D%/lock_balance.c
endif
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(API_TEST_LIBS)
