#include "sys/cache.h"

#include <pthread.h>
#include <stdatomic.h>

#include "sys/env.h"
#include "sys/once.h"

ET_THREAD_LOCAL struct et_cache et_cache;

static struct et_once set_up_once = { .among_threads = PTHREAD_ONCE_INIT };
static pthread_key_t thread_exit;
static atomic_bool usable;

void
et_cache_empty(void)
{
	for (unsigned shelf = 0; shelf < ET_SHELF_COUNT; shelf++) {
		while (et_cache.top[shelf] != NULL) {
			struct et_shelved *block = et_cache.top[shelf];
			et_cache.top[shelf] = block->next;
			free(block); /* It was shelved before any memory hook was set. */
		}
		et_cache.depth[shelf] = 0;
	}
}

static void
close_cache(void *unused)
{
	et_cache.state = ET_CACHE_CLOSED;
	et_cache_empty();
}

static void
set_up(void)
{
	usable = !et_env_switch("EVENTAIL_NO_CACHE") &&
	         pthread_key_create(&thread_exit, close_cache) == 0;
}

/* Once the code is unloaded, no exiting thread may be sent into it. */
__attribute__((destructor)) static void
tear_down(void)
{
	close_cache(NULL);
	if (atomic_exchange(&usable, false))
		pthread_key_delete(thread_exit);
}

void
et_cache_open_and_free(void *block)
{
	if (et_cache.state == ET_CACHE_UNUSED && !et_hooks.caches_off) {
		et_once(&set_up_once, set_up);
		bool opened = usable && pthread_setspecific(thread_exit, &et_cache) == 0;
		et_cache.state = opened ? ET_CACHE_OPEN : ET_CACHE_CLOSED;
	}
	et_free(block);
}
