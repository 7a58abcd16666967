/* Waking a base's loop from another thread.
 *
 * A change that the loop must hear of calls et_base_wake with the lock held, which only leaves a
 * note. et_base_unlock sends the wake-up once the lock is free, or the loop would wake only to
 * block on it. By then the loop's thread may be about to free the base, so base->wakers counts the
 * threads that are between the two steps, and freeing waits for them. */
#include <event2/thread.h>

#include "event/base.h"
#include "sys/log.h"

void
et_base_await_wakers(struct event_base *base)
{
	if (et_loop_is_inherited(&base->loop))
		base->wakers = 0; /* Those threads did not come along. */
	et_spin_until_zero(&base->wakers);
}

void
et_base_unlock_and_wake(struct event_base *base)
{
	base->wake_on_unlock = false;
	if (et_loop_is_inherited(&base->loop)) { /* The loop that sleeps is the parent's. */
		et_unlock(base->lock);
		return;
	}
	base->wakers++;
	et_unlock(base->lock);
	et_wakeup_send(&base->loop.wakeup);
	base->wakers--;
}

int
evthread_make_base_notifiable(struct event_base *base)
{
	if (base == NULL)
		return -1;
	et_base_lock(base);
	int err = et_loop_open_wakeup(&base->loop);
	et_base_unlock(base);
	return err ? et_fail(err, "evthread_make_base_notifiable") : 0;
}
