/* Check tests that register themselves. Each runs in a process of its own, and each file is one
 * test case: CK_RUN_CASE=timers runs timers.c, and TEST_MATCH=word the tests with that in their
 * name.
 *
 *	TEST(name) { ... }         holds on Eventail and on the reference library
 *	TEST_OURS(name) { ... }    we differ on purpose, or the reference lacks the call
 *	TEST_EACH(name, n), TEST_OURS_EACH(name, n)    run with _i from 0 to n - 1
 *	TEST_FIXTURE(set_up, tear_down)                run around each test of the file */
#ifndef TEST_SUPPORT_TEST_H
#define TEST_SUPPORT_TEST_H

#include <check.h>
#include <stdbool.h>
#include <stdint.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#if defined(__APPLE__) || defined(__NetBSD__)
#define explicit_bzero(block, len)                                                                 \
	((void *(*volatile)(void *, int, size_t)){ memset })(block, 0, len)
#endif

#define TEST(name) TEST_DEFINE(name, 1, false)
#define TEST_OURS(name) TEST_DEFINE(name, 1, true)
#define TEST_EACH(name, runs) TEST_DEFINE(name, runs, false)
#define TEST_OURS_EACH(name, runs) TEST_DEFINE(name, runs, true)

#define TEST_DEFINE(name, runs, ours_only)                                                         \
	static const TTest *name;                                                                  \
	__attribute__((constructor)) static void register_##name(void)                             \
	{                                                                                          \
		test_register(name, runs, ours_only);                                              \
	}                                                                                          \
	START_TEST(name)

/* Goes before tests that compile only on Linux, so that other systems say what they leave out. */
#ifdef __linux__
#define LINUX_ONLY(name, lack)
#else
#define LINUX_ONLY(name, lack)                                                                     \
	TEST(name)                                                                                 \
	{                                                                                          \
		skip_for_lack_of(lack);                                                            \
	}
#endif

#define TEST_FIXTURE(set_up, tear_down)                                                            \
	__attribute__((constructor)) static void register_fixture(void)                            \
	{                                                                                          \
		test_register_fixture(__FILE__, set_up, tear_down);                                \
	}

void test_register(const TTest *test, int runs, bool ours_only);
void test_register_fixture(const char *file, SFun set_up, SFun tear_down);

/* What follows the last slash, or all of `path`. */
const char *file_name_of(const char *path);

/* Whether this run is on the system's library. */
bool on_reference(void);

/* Ends the test as skipped, and names what this system lacks, such as "fork". */
__attribute__((noreturn)) int skip_for_lack_of(const char *what);

#ifdef __linux__
#define SKIP_OFF_LINUX(lack) (void)0
#else
#define SKIP_OFF_LINUX(lack) skip_for_lack_of(lack)
#endif

#ifdef _WIN32
enum { ON_WINDOWS = true };
#else
enum { ON_WINDOWS = false };
#endif
#define SKIP_ON_WINDOWS(lack) (void)(ON_WINDOWS && skip_for_lack_of(lack))

/* On a line of its own: test/windows counts the file's tests as skipped, and does not compile it.
 */
#define SKIP_FILE_ON_WINDOWS(lack) _Static_assert(!ON_WINDOWS, "Windows lacks " lack)

/* Ends a test that cannot work under valgrind, and says why. */
#define SKIP_UNDER_VALGRIND(reason)                                                                \
	do {                                                                                       \
		if (skipped_under_valgrind(reason))                                                \
			return;                                                                    \
	} while (0)
bool skipped_under_valgrind(const char *reason);
bool under_valgrind(void);

/* If the test fails, crashes or hangs from now on, `text` is printed with the results. NULL takes
 * it back. */
void explain_failure(const char *text);

/* Runs `body` in a child, with its stderr discarded, and returns the status from waitpid. */
int status_of_child(void (*body)(void));

/* The next number below `bound` from a sequence that `*seed` alone decides. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

#endif
