check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/describe.c %D%/describe.h %D%/build.c %D%/escape.c %D%/memory.c \
	%D%/parse.c %D%/query.c %D%/random.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(API_TEST_LIBS)
