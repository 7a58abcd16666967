check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/contract.c
%C%_check_CPPFLAGS = $(UNIT_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = backends/libbackends.la lib/sys/libsys.la lib/sys/libhooks.la $(UNIT_TEST_LIBS)
