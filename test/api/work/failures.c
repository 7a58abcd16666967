/* The work pool when memory or a system call fails. */
#include <eventail.h>

#include "support/faults.h"
#include "support/loop.h"
#include "support/memory.h"

static void
do_no_work(void *unused)
{
}

static void
count_completion(int error, void *count)
{
	++*(int *)count;
}

static bool
run_three_jobs(void)
{
	struct event_base *own = event_base_new();
	int queued = 0, completed = 0;
	if (own == NULL)
		return false;
	for (int i = 0; i < 3; i++)
		queued += eventail_work_queue(own, 0, do_no_work, count_completion, &completed) !=
		          NULL;
	bool ran = event_base_dispatch(own) == 1;
	event_base_free(own);
	ck_assert_int_eq(completed, queued);
	return ran && queued == 3;
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS(a_refused_allocation_loses_no_completion)
{
	refuse_each_allocation(run_three_jobs);
}
END_TEST
#endif

TEST_OURS(a_failed_system_call_loses_no_completion)
{
	fail_each_system_call(run_three_jobs);
}
END_TEST
