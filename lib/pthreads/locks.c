#include "pthreads/locks.h"

#include <event2/thread.h>

#include "sys/thread.h"

static int
set_up_locked(bool inherit_priority)
{
	const struct evthread_lock_callbacks locks = {
		.lock_api_version = EVTHREAD_LOCK_API_VERSION,
		.supported_locktypes = EVTHREAD_LOCKTYPE_RECURSIVE,
		.alloc = et_native_locks.alloc,
		.free = et_native_locks.free,
		.lock = et_native_locks.lock,
		.unlock = et_native_locks.unlock,
	};
	const struct evthread_condition_callbacks conditions = {
		.condition_api_version = EVTHREAD_CONDITION_API_VERSION,
		.alloc_condition = et_native_conditions.alloc,
		.free_condition = et_native_conditions.free,
		.signal_condition = et_native_conditions.signal,
		.wait_condition = et_native_conditions.wait,
	};

	/* Other threads may be reading the hooks by now, so a repeat writes nothing. */
	if (et_hooks.thread_id == NULL)
		evthread_set_id_callback(et_thread_self);
	if (et_hooks.lock.alloc != NULL && et_hooks.condition.alloc != NULL)
		return 0;

	static bool inherits_priority;
	if (et_hooks.lock.alloc == NULL)
		inherits_priority = inherit_priority;
	et_native_locks_inherit_priority(inherits_priority);
	if (evthread_set_lock_callbacks(&locks) != 0)
		return -1; /* Our conditions could not wait on the program's locks. */
	if (evthread_set_condition_callbacks(&conditions) == 0)
		et_hooks.plain_pthreads = !inherits_priority;
	return 0;
}

int
et_use_native_locks(bool inherit_priority)
{
	static struct et_mutex setting_up = ET_MUTEX_INIT;
	et_mutex_lock(&setting_up);
	int result = set_up_locked(inherit_priority);
	et_mutex_unlock(&setting_up);
	return result;
}
