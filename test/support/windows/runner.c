/* support/test.h for Windows. Check cannot fork there, so the program starts itself again for each
 * run of each test, and prints "pass", "skip" or "FAIL" and the test's name. */
#include "support/test.h"

enum { MAX_TESTS = 2000, SECONDS_PER_TEST = 20, SKIPPED = 77 };

static struct {
	const TTest *test;
	int runs;
} tests[MAX_TESTS];

static struct {
	const char *file;
	SFun set_up, tear_down;
} fixtures[MAX_TESTS];

static int test_count, fixture_count;

void
test_register(const TTest *test, int runs, bool ours_only)
{
	tests[test_count].test = test;
	tests[test_count++].runs = runs;
}

void
test_register_fixture(const char *file, SFun set_up, SFun tear_down)
{
	fixtures[fixture_count].file = file;
	fixtures[fixture_count].set_up = set_up;
	fixtures[fixture_count++].tear_down = tear_down;
}

int
skip_for_lack_of(const char *what)
{
	printf("  lacks %s\n", what);
	fflush(stdout);
	_exit(SKIPPED);
}

bool
on_reference(void)
{
	return false;
}

bool
under_valgrind(void)
{
	return false;
}

bool
skipped_under_valgrind(const char *reason)
{
	return false;
}

void
explain_failure(const char *text)
{
}

int
status_of_child(void (*body)(void))
{
	return fork();
}

static int
run_here(const TTest *test, int run)
{
	WSAStartup(MAKEWORD(2, 2), &(WSADATA){ 0 });
	_fmode = O_BINARY;
	TCase *one = tcase_create(test->name);
	for (int i = 0; i < fixture_count; i++) {
		if (strcmp(fixtures[i].file, test->file) == 0)
			tcase_add_checked_fixture(one, fixtures[i].set_up, fixtures[i].tear_down);
	}
	tcase_add_loop_test(one, test, run, run + 1);
	Suite *suite = suite_create("");
	suite_add_tcase(suite, one);
	SRunner *runner = srunner_create(suite);
	srunner_run_all(runner, CK_SILENT);
	if (srunner_ntests_failed(runner) == 0)
		return srunner_ntests_run(runner) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
	TestResult *failure = srunner_failures(runner)[0];
	printf("  %s:%d: %.300s\n", tr_lfile(failure), tr_lno(failure), tr_msg(failure));
	return EXIT_FAILURE;
}

static DWORD
run_in_child(const char *program, int test, int run)
{
	char command[MAX_PATH + 40];
	PROCESS_INFORMATION child;
	DWORD status = EXIT_FAILURE;
	snprintf(command, sizeof command, "\"%s\" %d %d", program, test, run);
	if (!CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL,
	                    &(STARTUPINFOA){ sizeof(STARTUPINFOA) }, &child))
		return status;
	if (WaitForSingleObject(child.hProcess, SECONDS_PER_TEST * 1000) == WAIT_OBJECT_0)
		GetExitCodeProcess(child.hProcess, &status);
	else
		TerminateProcess(child.hProcess, EXIT_FAILURE);
	CloseHandle(child.hThread);
	CloseHandle(child.hProcess);
	return status;
}

/* A test stops at its first run that fails. */
static const char *
verdict_on(const char *program, int test)
{
	int skips = 0;
	for (int run = 0; run < tests[test].runs; run++) {
		DWORD status = run_in_child(program, test, run);
		if (status != EXIT_SUCCESS && status != SKIPPED)
			return "FAIL";
		skips += status == SKIPPED;
	}
	return skips == tests[test].runs ? "skip" : "pass";
}

int
main(int argc, char **argv)
{
	SetErrorMode(SEM_NOGPFAULTERRORBOX);
	_setmode(STDOUT_FILENO, O_BINARY);
	if (argc == 3)
		return run_here(tests[atoi(argv[1])].test, atoi(argv[2]));

	const char *word = getenv("TEST_MATCH");
	for (int i = 0; i < test_count; i++) {
		if (word == NULL || strstr(tests[i].test->name, word) != NULL)
			printf("%s %s\n", verdict_on(argv[0], i), tests[i].test->name);
		fflush(stdout);
	}
	return EXIT_SUCCESS;
}
