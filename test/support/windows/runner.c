/* support/test.h for Windows. Check cannot fork there, so the program starts itself again for each
 * run of each test, and prints "pass", "skip" or "FAIL" and the test's name. What to run, and why
 * it was skipped, pass through memory that the processes share. */
#include "support/test.h"

enum { MAX_TESTS = 2000, SECONDS_PER_TEST = 60, MAX_CHILDREN = 64, MAX_STARTS = 5 };
enum exit_code { SKIPPED = 77, FAILED = 99, ABORTED = 134 };

static struct {
	const TTest *test;
	int runs;
} tests[MAX_TESTS];

static struct {
	const char *file;
	SFun set_up, tear_down;
} fixtures[MAX_TESTS];

static int test_count, fixture_count;

struct shared {
	char lack[100], explanation[256];
	int test, run;
	int children, statuses[MAX_CHILDREN]; /* Of the run's calls of status_of_child so far */
};

static struct shared *shared;
static HANDLE shared_memory;
static bool is_replay;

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
	snprintf(shared->lack, sizeof shared->lack, "%s", what);
	_exit(SKIPPED);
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
	snprintf(shared->explanation, sizeof shared->explanation, "%s", text ? text : "");
}

static DWORD
run_in_child(const char *role)
{
	char command[MAX_PATH + 60];
	PROCESS_INFORMATION child;
	DWORD status = WAIT_TIMEOUT;
	const char *limit = getenv("CK_DEFAULT_TIMEOUT");
	DWORD seconds = limit ? atoi(limit) : SECONDS_PER_TEST;
	snprintf(command, sizeof command, "\"%s\" %s %ld", _pgmptr, role,
	         HandleToLong(shared_memory));
	/* Now and then Wine fails to start a process. No test has begun by then. */
	for (int tries = 1; !CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL,
	                                    &(STARTUPINFOA){ sizeof(STARTUPINFOA) }, &child);
	     tries++) {
		if (tries == MAX_STARTS)
			return GetLastError();
	}
	if (WaitForSingleObject(child.hProcess, seconds * 1000) == WAIT_OBJECT_0)
		GetExitCodeProcess(child.hProcess, &status);
	else
		TerminateProcess(child.hProcess, status);
	CloseHandle(child.hThread);
	CloseHandle(child.hProcess);
	return status;
}

static void
exit_as_aborted(int number)
{
	_exit(ABORTED);
}

/* With no fork, the child gets to the same state by playing the test again up to this call. */
int
status_of_child(void (*body)(void))
{
	static int calls;
	ck_assert_int_lt(calls, MAX_CHILDREN);
	if (is_replay && calls == shared->children) {
		_dup2(open("NUL", O_WRONLY), STDERR_FILENO);
		signal(SIGABRT, exit_as_aborted);
		body();
		_exit(0);
	}
	if (!is_replay) {
		shared->children = calls;
		DWORD code = run_in_child("replay");
		if (code == SKIPPED)
			_exit(SKIPPED);
		ck_assert_msg(code != FAILED && code <= 255, "the child ended with %#lx", code);
		shared->statuses[calls] = code == ABORTED ? SIGABRT : W_EXITCODE(code, 0);
	}
	return shared->statuses[calls++];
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
	srunner_run(runner, NULL, test->name, CK_SILENT); /* Whatever CK_RUN_CASE says */
	if (srunner_ntests_failed(runner) == 0)
		return srunner_ntests_run(runner) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
	TestResult *failure = srunner_failures(runner)[0];
	printf("  %s:%d: %.300s\n", file_name_of(tr_lfile(failure)), tr_lno(failure),
	       tr_msg(failure));
	return FAILED;
}

/* With TEST_HALF at 0 or 1, only that half of a long table is run. The parity of the bits divides
 * it evenly, whichever of them choose a variant. */
static bool
is_in_other_half(int run, int runs)
{
	const char *half = getenv("TEST_HALF");
	return half != NULL && runs > 4 && __builtin_parity(run) != atoi(half);
}

/* A test stops at its first run that fails, and is skipped only if every run is. */
static bool
judge(int test, const char *file)
{
	const char *name = tests[test].test->name;
	int passes = 0;
	ULONGLONG start = GetTickCount64();
	for (int run = 0; run < tests[test].runs; run++) {
		if (is_in_other_half(run, tests[test].runs))
			continue;
		shared->explanation[0] = '\0';
		shared->test = test;
		shared->run = run;
		DWORD status = run_in_child("run");
		passes += status == EXIT_SUCCESS;
		if (status != EXIT_SUCCESS && status != SKIPPED) {
			printf("FAIL %s/%s: run %d %s %#lx %s\n", file, name, run,
			       status == WAIT_TIMEOUT ? "hung" : "ended with", status,
			       shared->explanation);
			return false;
		}
	}
	if (passes == 0)
		printf("skip %s/%s: %s\n", file, name, shared->lack);
	else
		printf("pass %s/%s: %d of %d runs, %d ms\n", file, name, passes, tests[test].runs,
		       (int)(GetTickCount64() - start));
	return true;
}

int
main(int argc, char **argv)
{
	SetErrorMode(SEM_NOGPFAULTERRORBOX);
	_setmode(STDOUT_FILENO, O_BINARY);
	SECURITY_ATTRIBUTES inherited = { sizeof inherited, NULL, TRUE };
	shared_memory = argc == 3 ? LongToHandle(atol(argv[2]))
	                          : CreateFileMappingA(INVALID_HANDLE_VALUE, &inherited,
	                                               PAGE_READWRITE, 0, sizeof *shared, NULL);
	shared = MapViewOfFile(shared_memory, FILE_MAP_WRITE, 0, 0, 0);
	if (shared == NULL)
		abort();
	is_replay = argc == 3 && strcmp(argv[1], "replay") == 0;
	if (argc == 3)
		return run_here(tests[shared->test].test, shared->run);

	const char *word = getenv("TEST_MATCH"), *wanted_file = getenv("CK_RUN_CASE");
	int chosen = 0, failed = 0;
	for (int i = test_count - 1; i >= 0; i--) {
		char file[64];
		const char *name = file_name_of(tests[i].test->file);
		snprintf(file, sizeof file, "%.*s", (int)strcspn(name, "."), name);
		if ((word != NULL && strstr(tests[i].test->name, word) == NULL) ||
		    (wanted_file != NULL && strcmp(file, wanted_file) != 0))
			continue;
		chosen++;
		failed += !judge(i, file);
		fflush(stdout);
	}
	return chosen > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
