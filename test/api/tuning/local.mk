check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/environment.c %D%/policies.c %D%/slow.c %D%/stats.c %D%/timeline.c
%C%_check_SOURCES += %D%/locale.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(API_TEST_LIBS)
