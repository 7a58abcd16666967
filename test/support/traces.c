#include "support/traces.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/process.h"
#include "support/test.h"

/* Set for the second copy: the descriptor that takes its traces. */
#define TRACE_FD "TRACE_FD"

enum { USUAL_PROGRAMS = 1000, CONTEXT_BYTES = 700, SEEDS_LISTED = 12 };

struct seeds {
	long first, last;
};

static struct seeds
wanted_seeds(long programs)
{
	const char *one = getenv("TRACE_SEED"), *many = getenv("TRACE_PROGRAMS");
	if (one != NULL)
		return (struct seeds){ atol(one), atol(one) };
	return (struct seeds){ 1, many ? atol(many) : programs };
}

static void
play_all(play_fn *play, struct seeds seeds, FILE *traces)
{
	for (long seed = seeds.first; seed <= seeds.last; seed++) {
		char text[32];
		snprintf(text, sizeof text, "starting seed %ld", seed);
		explain_failure(text);
		play(seed, traces);
		ck_assert_int_eq(fflush(traces), 0);
	}
	explain_failure(NULL);
}

static void
become_the_reference(void)
{
	setenv("LD_LIBRARY_PATH", getenv("SYSTEM_LIBDIR"), 1);
	setenv("TEST_REFERENCE", "1", 1);
	setenv("TEST_MATCH", tcase_name(), 1);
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
	ck_assert_msg(status_of_child(become_the_reference) == 0,
	              "the programs fail on the system's library: see TEST_ON=system");
}

static int
step_length(const char *step)
{
	return (int)strcspn(step, " \n");
}

static const char *
next_step(const char *step)
{
	step += step_length(step);
	return step + strspn(step, " \n");
}

static void
print_side_by_side(const char *ours, const char *theirs)
{
	printf("  %-48s %s\n", "Eventail", "system");
	for (; *ours != '\0' || *theirs != '\0';
	     ours = next_step(ours), theirs = next_step(theirs)) {
		int length = step_length(ours);
		bool same = length == step_length(theirs) && memcmp(ours, theirs, length) == 0;
		printf("%c %-48.*s %.*s\n", same ? ' ' : '!', length, ours, step_length(theirs),
		       theirs);
	}
	fflush(stdout);
}

/* Where the first step that differs begins. The two must differ. */
static int
first_difference(const char *ours, const char *theirs)
{
	int at = 0;
	while (ours[at] == theirs[at])
		at++;
	while (at > 0 && ours[at - 1] != ' ')
		at--;
	return at;
}

/* Of all the programs that differ, the one that does so soonest is the easiest to read. */
struct report {
	long count;
	int soonest;
	char seeds[SEEDS_LISTED * 24], text[CONTEXT_BYTES + 800];
};

static void
add_difference(struct report *report, long seed, const char *ours, const char *theirs)
{
	int at = first_difference(ours, theirs), context = at < CONTEXT_BYTES ? at : CONTEXT_BYTES;
	if (report->count++ < SEEDS_LISTED)
		sprintf(strchr(report->seeds, '\0'), " %ld", seed);
	if (report->count > 1 && at >= report->soonest)
		return;
	report->soonest = at;
	snprintf(report->text, sizeof report->text,
	         "TRACE_SEED=%ld, after\n%.*s\n  Eventail: %.200s\n  system:   %.200s", seed,
	         context, ours + at - context, ours + at, theirs + at);
}

static void
assert_same_traces(struct seeds seeds, FILE *ours, FILE *theirs)
{
	struct report report = { 0 };
	char *our_line = NULL, *their_line = NULL;
	size_t our_room = 0, their_room = 0;
	rewind(ours);
	rewind(theirs);
	for (long seed = seeds.first; seed <= seeds.last; seed++) {
		ck_assert_int_gt(getline(&our_line, &our_room, ours), 1);
		ck_assert_int_gt(getline(&their_line, &their_room, theirs), 1);
		if (getenv("TRACE_SEED") != NULL)
			print_side_by_side(our_line, their_line);
		if (strcmp(our_line, their_line) != 0)
			add_difference(&report, seed, our_line, their_line);
	}
	free(our_line);
	free(their_line);
	ck_assert_msg(report.count == 0, "%ld of %ld programs differ:%s\n%s", report.count,
	              seeds.last - seeds.first + 1, report.seeds, report.text);
	ck_assert(fgetc(ours) == EOF && fgetc(theirs) == EOF);
}

void
compare_some_traces(play_fn *play, long programs)
{
	const char *trace_fd = getenv(TRACE_FD), *system_libdir = getenv("SYSTEM_LIBDIR");
	struct seeds seeds = wanted_seeds(programs);
	if (trace_fd != NULL) {
		play_all(play, seeds, fdopen(atoi(trace_fd), "w"));
		return;
	}
	FILE *ours = tmpfile(), *theirs = tmpfile();
	play_all(play, seeds, ours);
	if (system_libdir == NULL || *system_libdir == '\0') {
		fputs("comparison skipped: SYSTEM_LIBDIR is not set\n", stderr);
		return;
	}
	play_all_on_the_reference(theirs);
	assert_same_traces(seeds, ours, theirs);
}

void
compare_traces(play_fn *play)
{
	compare_some_traces(play, USUAL_PROGRAMS);
}
