#include <event2/event.h>
#include <event2/thread.h>

#include <stdlib.h>

#include "support/loop.h"
#include "support/memory.h"

#ifdef EVENT_SET_MEM_FUNCTIONS_IMPLEMENTED

TEST(each_event_is_one_block_that_goes_back_at_once)
{
	watch_memory();
	struct event_base *own = event_base_new();
	long before = live_blocks();
	ck_assert_int_gt(before, 0);

	for (int i = 0; i < 3; i++) {
		struct event *ev = evtimer_new(own, do_nothing, NULL);
		ck_assert_int_eq(live_blocks(), before + 1);
		event_free(ev);
		ck_assert_int_eq(live_blocks(), before);
	}
	event_base_free(own);
}

TEST(blocks_freed_before_the_hooks_were_set_are_not_reused)
{
	struct event_base *own = event_base_new();
	for (int i = 0; i < 3; i++)
		event_free(evtimer_new(own, do_nothing, NULL));
	event_base_free(own);

	watch_memory();
	own = event_base_new();
	long before = live_blocks();
	struct event *ev = evtimer_new(own, do_nothing, NULL);
	ck_assert_int_eq(live_blocks(), before + 1);
	event_free(ev);
	event_base_free(own);
}

TEST(null_hooks_restore_the_c_library)
{
	watch_memory();
	event_set_mem_functions(NULL, NULL, NULL);
	struct evutil_monotonic_timer *timer = evutil_monotonic_timer_new();
	ck_assert_int_eq(live_blocks(), 0);
	evutil_monotonic_timer_free(timer);
}

static bool
make_a_timer(void)
{
	struct evutil_monotonic_timer *timer = evutil_monotonic_timer_new();
	bool made = timer != NULL;
	evutil_monotonic_timer_free(timer);
	return made;
}

TEST(monotonic_timer_reports_a_refused_allocation)
{
	refuse_each_allocation(make_a_timer);
}

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
static bool
make_a_base(void)
{
	struct event_base *own = event_base_new();
	if (own == NULL)
		return false;
	event_base_free(own);
	return true;
}

TEST_OURS_EACH(locked_base_reports_a_refused_allocation, 2)
{
	ck_assert_int_eq(evthread_use_pthreads_with_flags(_i ? EVTHREAD_PTHREAD_PRIO_INHERIT : 0),
	                 0);
	refuse_each_allocation(make_a_base);
}
#endif

#endif
