/* Gives libFuzzer the target that FUZZ_TARGET names. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

/* libFuzzer's own timeout is off, since it reads the clock that the targets fake. */
enum { SECONDS_PER_INPUT = 20 };

static const struct fuzz_target *chosen;

static void
abort_hung_input(int number)
{
	abort();
}

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
	signal(SIGALRM, abort_hung_input);
	const char *name = getenv("FUZZ_TARGET");
	for (chosen = fuzz_targets; name != NULL && chosen != NULL; chosen = chosen->next) {
		if (strcmp(chosen->name, name) == 0)
			return 0;
	}
	fputs("FUZZ_TARGET must name a folder of test/fuzz/corpus\n", stderr);
	exit(EXIT_FAILURE);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	alarm(SECONDS_PER_INPUT);
	chosen->run((struct et_span){ (const char *)data, len });
	alarm(0);
	return 0;
}
