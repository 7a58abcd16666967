/* Runs every target on its kept inputs. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz/fuzz.h"

/* The block is no longer than the input, so that a sanitizer sees a read past its end. */
static void
replay(const struct fuzz_target *target, const char *path)
{
	struct stat status;
	FILE *file = fopen(path, "rb");
	fuzz_check(file != NULL && fstat(fileno(file), &status) == 0 && status.st_size > 0);
	char *data = malloc(status.st_size);
	fuzz_check(data != NULL && fread(data, status.st_size, 1, file) == 1);
	fclose(file);

	fprintf(stderr, "%s\n", path);
	target->run((struct et_span){ data, status.st_size });
	free(data);
}

int
main(void)
{
	const char *top = getenv("top_srcdir");
	for (const struct fuzz_target *target = fuzz_targets; target != NULL;
	     target = target->next) {
		char pattern[4096];
		glob_t inputs;
		snprintf(pattern, sizeof pattern, "%s/test/fuzz/corpus/%s/*", top ? top : ".",
		         target->name);
		fuzz_check(glob(pattern, 0, NULL, &inputs) == 0);
		for (size_t i = 0; i < inputs.gl_pathc; i++)
			replay(target, inputs.gl_pathv[i]);
		globfree(&inputs);
	}
	return EXIT_SUCCESS;
}
