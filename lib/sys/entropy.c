#include "sys/entropy.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "sys/log.h"
#include "sys/once.h"

static struct et_once set_up_once = { .among_threads = PTHREAD_ONCE_INIT };
static bool counting_forks;
static unsigned forks;

void
et_random_bytes(void *out, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = getrandom((char *)out + done, len - done, 0);
		if (got >= 0)
			done += got;
		else if (errno != EINTR)
			et_fatal(ET_ABORT, "no random bytes to be had: %s", strerror(errno));
	}
}

static void
count_fork(void)
{
	forks++;
}

static void
set_up(void)
{
	counting_forks = pthread_atfork(NULL, NULL, count_fork) == 0;
}

void
et_random_draw(struct et_random_pool *pool, void *out, size_t len)
{
	if (pool->left < len || pool->forks != forks) {
		et_once(&set_up_once, set_up);
		if (!counting_forks || len > sizeof pool->bytes) {
			et_random_bytes(out, len);
			return;
		}
		et_random_bytes(pool->bytes, sizeof pool->bytes);
		pool->left = sizeof pool->bytes;
		pool->forks = forks;
	}
	pool->left -= len;
	memcpy(out, pool->bytes + pool->left, len);
}
