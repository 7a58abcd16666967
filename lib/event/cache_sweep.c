#include "event/cache_sweep.h"

#include "sys/clock.h"

enum {
	PERIOD_US = 400 * 1000,    /* An unused block goes at its second sweep, within a second. */
	CLOCK_STEP_US = 10 * 1000, /* The most by which the coarse clock lags. */
};

static _Thread_local int64_t due_us;  /* 0 while no sweep is planned. */
static _Thread_local unsigned sweeps; /* Since the loop last returned. */

/* Plans a sweep if there is none. */
static int64_t
time_to_sweep(void)
{
	int64_t now = et_clock_ns(ET_CLOCK_COARSE) / ET_NS_PER_US;
	if (due_us == 0)
		due_us = now + PERIOD_US;
	return due_us - now;
}

void
et_sweep_if_due(void)
{
	if (et_cache.state != ET_CACHE_OVERFLOWED)
		return;
	et_cache_grow();
	if (time_to_sweep() <= 0) {
		et_cache_sweep();
		due_us = 0;
		sweeps++;
	}
}

int64_t
et_sweep_shorten_wait(int64_t wait_us)
{
	if (et_cache.state != ET_CACHE_OVERFLOWED)
		return wait_us;
	int64_t left = time_to_sweep() + CLOCK_STEP_US;
	left = ET_MAX(left, 1);
	return wait_us < 0 ? left : ET_MIN(wait_us, left);
}

/* A short call is usually one of many, which would each have to grow the cache again. */
void
et_sweep_after_long_run(void)
{
	if (sweeps > 1)
		et_sweep_finally();
	sweeps = 0;
}

void
et_sweep_finally(void)
{
	if (et_sweep_may_be_needed() && et_cache.state == ET_CACHE_OVERFLOWED) {
		et_cache_empty();
		due_us = 0;
	}
}
