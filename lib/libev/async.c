/* ev_async. `sent` is a plain int in the public struct, hence the compiler's atomic built-ins. */
#include "libev/watcher.h"

void
ev_async_start(struct ev_loop *loop, ev_async *watcher)
{
	if (watcher->active)
		return;
	if (et_unlikely(loop->engine.wakeup.read_fd < 0)) {
		for (int err; (err = et_ev_wakeup_open(loop)) != 0;)
			et_ev_system_error(err, "libev: cannot set up wake-ups");
	}
	__atomic_store_n(&watcher->sent, 0, __ATOMIC_RELAXED);
	et_ev_start_in_set(loop, &loop->asyncs, watcher);
}

void
ev_async_stop(struct ev_loop *loop, ev_async *watcher)
{
	et_ev_stop_in_set(loop, &loop->asyncs, watcher);
}

void
ev_async_send(struct ev_loop *loop, ev_async *watcher)
{
	__atomic_store_n(&watcher->sent, 1, __ATOMIC_RELEASE);
	if (!atomic_exchange(&loop->async_sent, true))
		et_wakeup_send(&loop->engine.wakeup);
}

/* From the last started down, so that the first runs first. */
void
et_ev_asyncs_feed(struct ev_loop *loop)
{
	atomic_exchange(&loop->async_sent, false);
	for (int i = loop->asyncs.count; i-- > 0;) {
		ev_async *watcher = (ev_async *)loop->asyncs.members[i];
		if (__atomic_load_n(&watcher->sent, __ATOMIC_RELAXED) &&
		    __atomic_exchange_n(&watcher->sent, 0, __ATOMIC_ACQ_REL))
			et_ev_feed(loop, watcher, EV_ASYNC);
	}
}
