check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/actors.c %D%/actors.h %D%/allocation.c %D%/base.c %D%/churn.c \
	%D%/clocks.c %D%/common_timeouts.c %D%/compat.c %D%/config.c %D%/debug_mode.c %D%/deferred.c \
	%D%/descriptors.c %D%/fields.c %D%/finalizers.c %D%/fork.c %D%/io.c %D%/listings.c \
	%D%/misuse.c %D%/once.c %D%/priorities.c %D%/signals.c %D%/stopping.c %D%/threads.c \
	%D%/timers.c %D%/turns.c %D%/watch.c
%C%_check_SOURCES += %D%/own_version.c
%C%_check_SOURCES += %D%/classic.c %D%/meddling.c %D%/reentry.c %D%/system_calls.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = $(API_TEST_LIBS)

# A program of its own, because it replaces write.
check_PROGRAMS += %D%/reinit_race
%C%_reinit_race_SOURCES = %D%/reinit_race.c
%C%_reinit_race_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_reinit_race_CFLAGS = $(TEST_CFLAGS)
%C%_reinit_race_LDFLAGS = $(TEST_LINKING)
%C%_reinit_race_LDADD = $(API_TEST_LIBS)
