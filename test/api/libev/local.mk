check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/scene.c %D%/scene.h %D%/callbacks.c %D%/classes.cpp %D%/event.c \
	%D%/faults.c %D%/io.c %D%/loop.c \
	%D%/process.c %D%/scheduler.c %D%/stat.c %D%/time.c %D%/trace.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_CXXFLAGS = -Wall -Wextra -Wno-unused-parameter $(CHECK_CFLAGS)
# The C++ compiler links it, and needs the flags of a sanitizer or of -m32 too.
%C%_check_LDFLAGS = $(TEST_LINKING) -pthread $(CFLAGS)
%C%_check_LDADD = $(UNIT_TEST_LIBS) libev.la
