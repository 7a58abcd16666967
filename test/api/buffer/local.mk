check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/buffers.c %D%/buffers.h %D%/cache.c %D%/callbacks.c \
	%D%/contents.c %D%/descriptors.c %D%/faults.c %D%/files.c %D%/format.c \
	%D%/growth.c %D%/locks.c %D%/memory.c %D%/model.c \
	%D%/model.h %D%/model_changes.c %D%/model_looks.c %D%/references.c \
	%D%/reserve.c %D%/search.c %D%/sequences.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = $(API_TEST_LIBS)
