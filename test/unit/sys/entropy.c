#include "sys/entropy.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

static struct et_random_pool pool;
static uint64_t *childs_draw;

TEST(no_draw_repeats_across_refills)
{
	enum { SIZE = 12, DRAWS = 200 };
	static char drawn[SIZE * DRAWS];
	for (int i = 0; i < DRAWS; i++) {
		et_random_draw(&pool, drawn + i * SIZE, SIZE);
		ck_assert_ptr_null(memmem(drawn, i * SIZE, drawn + i * SIZE, SIZE));
	}
}

TEST(a_draw_larger_than_the_pool_is_filled)
{
	static const char zeros[16];
	static char drawn[4 * sizeof pool.bytes];
	et_random_draw(&pool, drawn, sizeof drawn);
	ck_assert_ptr_null(memmem(drawn, sizeof drawn, zeros, sizeof zeros));
}

static void
draw_in_child(void)
{
	et_random_draw(&pool, childs_draw, sizeof *childs_draw);
}

TEST(a_child_does_not_draw_its_parents_bytes)
{
	uint64_t draw;
	childs_draw =
		mmap(NULL, sizeof draw, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	et_random_draw(&pool, &draw, sizeof draw);

	ck_assert_int_eq(status_of_child(draw_in_child), 0);
	et_random_draw(&pool, &draw, sizeof draw);
	ck_assert_uint_ne(draw, *childs_draw);
}

LINUX_ONLY(no_source_of_random_bytes_is_fatal, "a source of random bytes that can fail")
#if defined(__linux__) && defined(HAVE_GETRANDOM)
#include <sys/random.h>
#include <sys/syscall.h>

static bool kernel_refuses;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
ssize_t
getrandom(void *out, size_t len, unsigned flags)
{
	errno = ENOSYS;
	return kernel_refuses ? -1 : syscall(SYS_getrandom, out, len, flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void
draw_without_a_source(void)
{
	kernel_refuses = true;
	alarm(10);
	et_random_bytes(&(char){ 0 }, 1);
}

TEST(no_source_of_random_bytes_is_fatal)
{
	int status = status_of_child(draw_without_a_source);
	ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}
#endif
