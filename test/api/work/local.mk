check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/failures.c %D%/jobs.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = $(API_TEST_LIBS)
