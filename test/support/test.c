#include "support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __ELF__
#include <link.h>
#endif

enum { MAX_FILES = 128, MAX_EXPLANATIONS = 64, SECONDS_PER_TEST = 60 };

static struct {
	const char *file;
	TCase *tests;
} cases[MAX_FILES];

/* Shared with the tests' processes. Each takes the first that no earlier one left filled. */
static char (*explanations)[256];

static TCase *
case_of(const char *file)
{
	int i = 0;
	while (cases[i].file != NULL && strcmp(cases[i].file, file) != 0)
		i++;
	if (i == MAX_FILES - 1)
		abort();
	if (cases[i].file == NULL) {
		static char names[MAX_FILES][64];
		const char *name = file_name_of(file);
		snprintf(names[i], sizeof names[i], "%.*s", (int)strcspn(name, "."), name);
		cases[i].file = file;
		cases[i].tests = tcase_create(names[i]);
		tcase_set_timeout(cases[i].tests, SECONDS_PER_TEST);
	}
	return cases[i].tests;
}

void
test_register(const TTest *test, int runs, bool ours_only)
{
	const char *word = getenv("TEST_MATCH");
	if ((ours_only && on_reference()) || (word != NULL && strstr(test->name, word) == NULL))
		return;
	tcase_add_loop_test(case_of(test->file), test, 0, runs);
}

void
test_register_fixture(const char *file, SFun set_up, SFun tear_down)
{
	tcase_add_checked_fixture(case_of(file), set_up, tear_down);
}

const char *
file_name_of(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool
on_reference(void)
{
	return getenv("TEST_REFERENCE") != NULL;
}

int
skip_for_lack_of(const char *what)
{
	fprintf(stderr, "skipped: %s: this system lacks %s\n", tcase_name(), what);
	_exit(EXIT_SUCCESS);
}

bool
under_valgrind(void)
{
	return getenv("TEST_VALGRIND") != NULL;
}

bool
skipped_under_valgrind(const char *reason)
{
	if (under_valgrind())
		fprintf(stderr, "skipped: %s: %s\n", tcase_name(), reason);
	return under_valgrind();
}

void
explain_failure(const char *text)
{
	static char *own;
	for (int i = 0; own == NULL; i++)
		if (explanations[i][0] == '\0' || i == MAX_EXPLANATIONS - 1)
			own = explanations[i];
	own[0] = '\0';
	if (text != NULL)
		snprintf(own, sizeof *explanations, "%s: failed after %s", tcase_name(), text);
}

int
status_of_child(void (*body)(void))
{
	int status;
	pid_t child = fork();
	ck_assert_int_ge(child, 0);
	if (child == 0) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
		body();
		_exit(0);
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	return status;
}

#ifdef TEST_COVERAGE
/* gcov saves its counts at exit, which a child that aborts or calls _exit never reaches. */
void __gcov_dump(void);

void
_exit(int status)
{
	__gcov_dump();
	_Exit(status);
}

static void
save_counts(int number)
{
	__gcov_dump();
	raise(number);
}

__attribute__((constructor)) static void
save_counts_on_abort(void)
{
	sigaction(SIGABRT,
	          &(struct sigaction){ .sa_handler = save_counts, .sa_flags = SA_RESETHAND }, NULL);
}
#endif

#ifdef __ELF__
/* A run proves nothing if the other side's library slipped in. */
static int
is_stray_library(struct dl_phdr_info *object, size_t size, void *unused)
{
	const char *path = object->dlpi_name, *installed = getenv("TEST_INSTALLED");
	bool is_ours = strstr(path, installed ? installed : ".libs/") != NULL;
	if (strncmp(file_name_of(path), "libev", 5) != 0 || is_ours != on_reference())
		return 0;
	fprintf(stderr, "the wrong library is loaded: %s\n", path);
	return 1;
}
#endif

int
main(int argc, char **argv)
{
#ifdef __ELF__
	if (dl_iterate_phdr(is_stray_library, NULL))
		return EXIT_FAILURE;
#endif

	explanations = mmap(NULL, MAX_EXPLANATIONS * sizeof *explanations, PROT_READ | PROT_WRITE,
	                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (explanations == MAP_FAILED)
		abort();

	Suite *suite = suite_create(argv[0]);
	for (int i = 0; cases[i].file != NULL; i++)
		suite_add_tcase(suite, cases[i].tests);

	SRunner *runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	int failed = srunner_ntests_failed(runner);
	for (int i = 0; failed && i < MAX_EXPLANATIONS && explanations[i][0] != '\0'; i++)
		puts(explanations[i]);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
