#include "support/traces.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/process.h"
#include "support/test.h"

/* Set for the second copy: the descriptor that takes its traces. */
#define TRACE_FD "TRACE_FD"

static void
play_all(play_fn *play_program, FILE *traces)
{
	const char *wanted = getenv("TRACE_PROGRAMS");
	for (long seed = wanted ? atol(wanted) : 1000; seed > 0; seed--)
		play_program(seed, traces);
	ck_assert_int_eq(fflush(traces), 0);
}

static void
become_the_reference(void)
{
	setenv("LD_LIBRARY_PATH", getenv("SYSTEM_LIBDIR"), 1);
	setenv("TEST_REFERENCE", "1", 1);
	setenv("TEST_MATCH", "same_traces", 1);
	setenv("CK_VERBOSITY", "silent", 1);
	execl(own_program_path(), "trace", NULL);
	_exit(EXIT_FAILURE);
}

static void
play_all_on_the_reference(FILE *traces)
{
	char number[16];
	snprintf(number, sizeof number, "%d", fileno(traces));
	setenv(TRACE_FD, number, 1);
	ck_assert_int_eq(status_of_child(become_the_reference), 0);
}

static void
assert_same_line(const char *ours, const char *theirs)
{
	size_t same = 0;
	while (ours[same] != '\0' && ours[same] == theirs[same])
		same++;
	if (ours[same] == theirs[same])
		return;
	int context = same < 700 ? (int)same : 700;
	ck_abort_msg("%.60s ...\n%.*s\n  Eventail: %.80s\n  system:   %.80s", ours, context,
	             ours + same - context, ours + same, theirs + same);
}

static void
assert_same_traces(FILE *ours, FILE *theirs)
{
	char *our_line = NULL, *their_line = NULL;
	size_t our_room = 0, their_room = 0;
	rewind(ours);
	rewind(theirs);
	while (getline(&our_line, &our_room, ours) > 0)
		assert_same_line(our_line,
		                 getline(&their_line, &their_room, theirs) > 0 ? their_line : "");
	ck_assert_int_gt(ftell(ours), 0);
	ck_assert_int_eq(fgetc(theirs), EOF);
	free(our_line);
	free(their_line);
}

void
compare_traces(play_fn *play)
{
	const char *trace_fd = getenv(TRACE_FD), *system_libdir = getenv("SYSTEM_LIBDIR");
	if (trace_fd != NULL) {
		play_all(play, fdopen(atoi(trace_fd), "w"));
		return;
	}
	FILE *ours = tmpfile(), *theirs = tmpfile();
	play_all(play, ours);
	if (system_libdir == NULL || *system_libdir == '\0') {
		fputs("comparison skipped: SYSTEM_LIBDIR is not set\n", stderr);
		return;
	}
	play_all_on_the_reference(theirs);
	assert_same_traces(ours, theirs);
}
