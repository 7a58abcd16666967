/* Gives libFuzzer the target that FUZZ_TARGET names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static const struct fuzz_target *chosen;

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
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
	chosen->run((struct et_span){ (const char *)data, len });
	return 0;
}
