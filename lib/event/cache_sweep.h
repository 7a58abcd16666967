/* The loop's care of its thread's cache: it lets the cache grow with demand, and sweeps it until it
 * is small again.
 *
 * The timer for that is no event. It only cuts a wait short, so it is never counted, keeps no loop
 * alive and ends no EVLOOP_ONCE. While every cache is small, it costs a turn two loads. */
#ifndef ET_EVENT_CACHE_SWEEP_H
#define ET_EVENT_CACHE_SWEEP_H

#include "sys/cache.h"

void et_sweep_if_due(void);
void et_sweep_after_long_run(void);
int64_t et_sweep_shorten_wait(int64_t wait_us);

static inline bool
et_sweep_may_be_needed(void)
{
	return et_unlikely(atomic_load_explicit(&et_caches_overflowed, memory_order_relaxed) > 0);
}

/* Call once a turn. */
static inline void
et_sweep_on_turn(void)
{
	if (et_sweep_may_be_needed())
		et_sweep_if_due();
}

/* A wait, which is endless if negative, cut to end when the next sweep is due. */
static inline int64_t
et_sweep_limit_wait(int64_t wait_us)
{
	return et_sweep_may_be_needed() && wait_us != 0 ? et_sweep_shorten_wait(wait_us) : wait_us;
}

/* Call as the loop returns, after which nobody sweeps. */
static inline void
et_sweep_on_return(void)
{
	if (et_sweep_may_be_needed())
		et_sweep_after_long_run();
}

/* For a thread that may never run a loop again. */
void et_sweep_finally(void);

#endif
