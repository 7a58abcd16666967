/* Installing the program's locks, conditions and thread ids. */
#include <event2/thread.h>

#include <string.h>

#include "sys/log.h"

#ifndef DISABLE_THREAD_SUPPORT

/* Whatever exists by now has no lock and never will. */
static void
check_not_too_late(void)
{
	if (et_hooks.debug_mode && et_hooks.bases_in_use)
		et_fatal(1, "threads must be set up before any event base is made");
}

/* Puts one group of hooks, the `size` bytes at `wanted`, in place of those at `current`. */
static int
install(void *current, bool is_set, const void *wanted, bool is_complete, size_t size,
        const char *kind)
{
	check_not_too_late();
	if (is_set && memcmp(current, wanted, size) == 0)
		return 0;
	if (is_set) {
		et_warn("other %s callbacks are set already, and stay", kind);
		return -1;
	}
	if (!is_complete)
		return -1;
	memcpy(current, wanted, size);
	return 0;
}

static int
uninstall(void *current, bool is_set, size_t size, const char *kind)
{
	check_not_too_late();
	if (is_set)
		et_warn("the %s callbacks were removed: objects that use them are no longer safe",
		        kind);
	memset(current, 0, size);
	et_hooks.plain_pthreads = false;
	return 0;
}

int
evthread_set_lock_callbacks(const struct evthread_lock_callbacks *callbacks)
{
	bool is_set = et_hooks.lock.alloc != NULL;
	if (callbacks == NULL)
		return uninstall(&et_hooks.lock, is_set, sizeof et_hooks.lock, "lock");

	struct et_lock_hooks hooks = { callbacks->alloc, callbacks->free, callbacks->lock,
		                       callbacks->unlock };
	bool is_complete = hooks.alloc && hooks.free && hooks.lock && hooks.unlock;
	return install(&et_hooks.lock, is_set, &hooks, is_complete, sizeof hooks, "lock");
}

int
evthread_set_condition_callbacks(const struct evthread_condition_callbacks *callbacks)
{
	bool is_set = et_hooks.condition.alloc != NULL;
	if (callbacks == NULL)
		return uninstall(&et_hooks.condition, is_set, sizeof et_hooks.condition,
		                 "condition");

	struct et_condition_hooks hooks = { callbacks->alloc_condition, callbacks->free_condition,
		                            callbacks->signal_condition,
		                            callbacks->wait_condition };
	bool is_complete = hooks.alloc && hooks.free && hooks.signal && hooks.wait;
	if (!is_complete && !is_set)
		return 0; /* libevent ignores them, though it refuses incomplete locks. */
	return install(&et_hooks.condition, is_set, &hooks, is_complete, sizeof hooks, "condition");
}

void
evthread_set_id_callback(unsigned long (*id_fn)(void))
{
	et_hooks.thread_id = id_fn;
}

void
evthread_enable_lock_debugging(void)
{
	et_hooks.check_locks = true;
}

void
evthread_enable_lock_debuging(void)
{
	evthread_enable_lock_debugging();
}

#endif
