#include <sys/resource.h>
#include <unistd.h>

#include "support/sockets.h"
#include "support/test.h"

enum { LOWERED_FD_LIMIT = 256 };

static struct rlimit usual_limit;
static rlim_t wanted_limit;
static int hoard[LOWERED_FD_LIMIT], hoarded;

static void
set_parents_limit(void)
{
#ifdef __linux__
	struct rlimit limit;
	ck_assert_int_eq(prlimit(getppid(), RLIMIT_NOFILE, NULL, &limit), 0);
	limit.rlim_cur = wanted_limit;
	ck_assert_int_eq(prlimit(getppid(), RLIMIT_NOFILE, &limit, NULL), 0);
#endif
}

/* Valgrind only imitates a limit that a process sets for itself: an accept that is past it takes
 * the connection and then drops it. */
static void
set_limit(const struct rlimit *limit)
{
	wanted_limit = limit->rlim_cur;
	if (under_valgrind())
		ck_assert_int_eq(status_of_child(set_parents_limit), 0);
	else
		ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, limit), 0);
}

void
allow_most_descriptors(void)
{
	struct rlimit limit;
	ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
	limit.rlim_cur = limit.rlim_max;
	ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

void
exhaust_descriptors(void)
{
	ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &usual_limit), 0);
	struct rlimit lowered = { LOWERED_FD_LIMIT, usual_limit.rlim_max };
	set_limit(&lowered);
	for (int fd; (fd = dup(STDERR_FILENO)) >= 0;)
		hoard[hoarded++] = fd;
}

void
release_descriptors(void)
{
	while (hoarded > 0)
		close(hoard[--hoarded]);
	set_limit(&usual_limit);
}

/* Off Linux, opening the path shares the position. FreeBSD has such paths only with fdescfs. */
const char *
path_to_reopen(FILE *file)
{
	static char path[32];
	rewind(file);
	snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
	if (access(path, F_OK) != 0)
		skip_for_lack_of("/dev/fd");
	return path;
}
