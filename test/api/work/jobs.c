/* The work pool. Jobs are held at a gate, so that no test depends on how threads are scheduled. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include <event2/thread.h>
#include <eventail.h>

#include "support/interpose.h"
#include "support/loop.h"
#include "support/qemu.h"

TEST_FIXTURE(base_set_up, base_tear_down)

static atomic_int threads_allowed = 1000, threads_made;

static atomic_bool gate_open;

/* The pool is first closed and then joined, so a join lets the running job end in between. */
#ifdef _WIN32
#include "support/windows/imports.h"

static uintptr_t
begin_thread(void *security, unsigned stack, _beginthreadex_proc_type run, void *arg,
             unsigned flags, unsigned *id)
{
	if (threads_made >= threads_allowed)
		return 0;
	threads_made++;
	return _beginthreadex(security, stack, run, arg, flags, id);
}

static DWORD WINAPI
join_thread(HANDLE thread, DWORD ms)
{
	gate_open = true;
	return WaitForSingleObject(thread, ms);
}

__attribute__((constructor)) static void
replace_thread_calls(void)
{
	replace_import("_beginthreadex", begin_thread);
	replace_import("WaitForSingleObject", join_thread);
}
#else
INTERPOSE(int, pthread_join, pthread_t th, void **thread_return)
{
	gate_open = true;
	return LIBC(pthread_join)(th, thread_return);
}

INTERPOSE(int, pthread_create, pthread_t *thread, const pthread_attr_t *attr,
          void *(*start_routine)(void *), void *arg)
{
	if (threads_made >= threads_allowed)
		return EAGAIN;
	threads_made++;
	return LIBC(pthread_create)(thread, attr, start_routine, arg);
}
#endif

static atomic_int at_gate, started;
static char starts[64], endings[64]; /* Jobs by their letter. A cancelled one is followed by '-'. */

static void
note_start(void *name)
{
	starts[started++] = *(char *)name;
}

static void
wait_at_gate(void *name)
{
	at_gate++;
	while (!gate_open)
		sched_yield();
}

static void
note_ending(int error, void *name)
{
	size_t len = strlen(endings);
	ck_assert(error == 0 || error == ECANCELED);
	snprintf(endings + len, sizeof endings - len, "%c%s", *(char *)name, error ? "-" : "");
}

static struct eventail_work *
queue(const char *name, int priority)
{
	struct eventail_work *work =
		eventail_work_queue(base, priority, note_start, note_ending, (void *)name);
	ck_assert_ptr_nonnull(work);
	return work;
}

/* Returns once a thread is busy with job G. */
static struct eventail_work *
occupy_a_thread(void)
{
	int before = at_gate;
	struct eventail_work *work = eventail_work_queue(base, 0, wait_at_gate, note_ending, "G");
	ck_assert_ptr_nonnull(work);
	while (at_gate == before)
		sched_yield();
	return work;
}

static struct eventail_work *
occupy_the_only_thread(void)
{
	ck_assert_int_eq(eventail_work_set_limits(base, 1, 0), 0);
	return occupy_a_thread();
}

static void
open_gate_and_run(void)
{
	gate_open = true;
	ck_assert_int_eq(event_base_dispatch(base), 1);
}

static void
assert_refused(int priority, int error)
{
	ck_assert_ptr_null(eventail_work_queue(base, priority, note_start, note_ending, "x"));
	ck_assert_int_eq(errno, error);
}

static pthread_t ran_on, completed_on;
static sigset_t job_mask;

static void
note_thread(void *unused)
{
	ran_on = pthread_self();
	pthread_sigmask(SIG_BLOCK, NULL, &job_mask);
}

static void
note_completing_thread(int error, void *unused)
{
	completed_on = pthread_self();
}

TEST_OURS(a_job_runs_on_another_thread_with_signals_blocked_and_completes_on_the_loop)
{
	ck_assert_int_eq(eventail_work_set_limits(base, 0, 0), 0);
	ck_assert_int_eq(threads_made, 0);
	ck_assert_ptr_nonnull(eventail_work_queue(base, EVENTAIL_MIDDLE_PRIORITY, note_thread,
	                                          note_completing_thread, NULL));
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(threads_made, 1);
	ck_assert(!pthread_equal(ran_on, pthread_self()));
	ck_assert(pthread_equal(completed_on, pthread_self()));
	ck_assert(sigismember(&job_mask, SIGTERM) && !sigismember(&job_mask, SIGSEGV));
	note_thread(NULL);
	ck_assert(!sigismember(&job_mask, SIGTERM));
}
END_TEST

TEST_OURS(a_job_keeps_the_loop_running_and_an_idle_pool_does_not)
{
	occupy_the_only_thread();
	ck_assert_int_eq(event_base_loop(base, EVLOOP_NONBLOCK), 0);
	ck_assert_str_eq(endings, "");
	gate_open = true;
	ck_assert_int_eq(event_base_loop(base, EVLOOP_ONCE), 0);
	ck_assert_str_eq(endings, "G");
	ck_assert_ptr_nonnull(eventail_work_queue(base, 0, note_start, NULL, "a"));
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(starts, "a");
}
END_TEST

TEST_OURS(urgent_work_overtakes_a_backlog)
{
	event_base_priority_init(base, 3);
	occupy_the_only_thread();
	queue("e", 2);
	queue("f", 2);
	queue("c", EVENTAIL_MIDDLE_PRIORITY);
	queue("a", 0);
	queue("g", 2);
	queue("b", 0);
	queue("d", 1);
	queue("h", 2);
	open_gate_and_run();
	ck_assert_str_eq(starts, "abcdefgh");
}
END_TEST

TEST_OURS(completions_run_at_their_priority)
{
	event_base_priority_init(base, 3);
	ck_assert_int_eq(eventail_work_set_limits(base, 1, 0), 0);
	queue("c", 2);
	while (started == 0)
		sched_yield();
	queue("a", 0);
	occupy_a_thread(); /* So the other two have finished. */
	ck_assert_int_eq(event_base_loop(base, EVLOOP_ONCE), 0);
	ck_assert_str_eq(starts, "ca");
	ck_assert_str_eq(endings, "ac");
	open_gate_and_run();
}
END_TEST

TEST_OURS(only_a_job_that_has_not_started_can_be_cancelled)
{
	struct eventail_work *running = occupy_the_only_thread(), *first = queue("a", 0);
	queue("b", 0);
	ck_assert_int_eq(eventail_work_cancel(first), 0);
	ck_assert_str_eq(endings, "");
	ck_assert_int_eq(eventail_work_cancel(first), -1);
	ck_assert_int_eq(eventail_work_cancel(running), -1);
	ck_assert_int_eq(errno, EBUSY);
	open_gate_and_run();
	ck_assert_str_eq(starts, "b");
	ck_assert_str_eq(endings, "a-Gb");
}
END_TEST

TEST_OURS(threads_start_as_they_are_needed_up_to_the_limit)
{
	ck_assert_int_eq(eventail_work_set_limits(base, 3, 0), 0);
	for (int busy = 1; busy <= 3; busy++) {
		occupy_a_thread();
		ck_assert_int_eq(threads_made, busy);
	}
	queue("a", 0);
	open_gate_and_run();

	/* Now they are all asleep, and one wakes the next. */
	gate_open = false;
	for (int i = 0; i < 3; i++)
		ck_assert_ptr_nonnull(eventail_work_queue(base, 0, wait_at_gate, NULL, NULL));
	while (at_gate < 6)
		sched_yield();
	open_gate_and_run();
	ck_assert_int_eq(threads_made, 3);
}
END_TEST

LINUX_ONLY(thread_for_each_cpu, "sched_setaffinity")
#ifdef __linux__
TEST_OURS(there_is_a_thread_for_each_cpu_unless_set)
{
	cpu_set_t cpus;
	ck_assert_int_eq(sched_getaffinity(0, sizeof cpus, &cpus), 0);
	for (int i = 0; i < CPU_COUNT(&cpus) + 2; i++)
		ck_assert_ptr_nonnull(eventail_work_queue(base, 0, wait_at_gate, NULL, NULL));
	ck_assert_int_eq(threads_made, CPU_COUNT(&cpus));
	open_gate_and_run();
}
END_TEST
#endif

TEST_OURS_EACH(a_full_queue_refuses_until_there_is_room, 2)
{
	int limit = _i ? 3 : 65536, taken = 1;
	occupy_the_only_thread();
	ck_assert_int_eq(eventail_work_set_limits(base, 1, _i ? limit : 0), 0);
	while (taken <= limit && eventail_work_queue(base, 0, wait_at_gate, NULL, NULL) != NULL)
		taken++;
	ck_assert_int_eq(taken, limit);
	assert_refused(0, ENOBUFS);
	open_gate_and_run();
	queue("a", 0);
	open_gate_and_run();
	ck_assert_str_eq(endings, "Ga");
}
END_TEST

TEST_OURS(bad_arguments_are_refused)
{
	assert_refused(1, EINVAL);
	assert_refused(-2, EINVAL);
	ck_assert_ptr_null(eventail_work_queue(base, 0, NULL, note_ending, "x"));
	ck_assert_ptr_null(eventail_work_queue(NULL, 0, note_start, note_ending, "x"));
	ck_assert_int_eq(eventail_work_set_limits(base, 513, 0), -1);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(endings, "");
}
END_TEST

TEST_OURS(without_a_new_thread_a_job_waits_for_an_old_one_or_is_refused)
{
	ck_assert_int_eq(eventail_work_set_limits(base, 4, 0), 0);
	threads_allowed = 0;
	assert_refused(0, EAGAIN);
	threads_allowed = 1;
	occupy_a_thread();
	queue("a", 0);
	open_gate_and_run();
	ck_assert_str_eq(endings, "Ga");
}
END_TEST

static void
free_base(bool finalize)
{
	(finalize ? event_base_free : event_base_free_nofinalize)(base);
	base = event_base_new();
}

static void
queue_again(int error, void *name)
{
	note_ending(error, name);
	assert_refused(0, ECANCELED);
}

TEST_OURS_EACH(freeing_the_base_completes_every_job, 2)
{
	ck_assert_int_eq(eventail_work_set_limits(base, 1, 0), 0);
	queue("a", 0);
	occupy_a_thread();
	ck_assert_int_eq(eventail_work_cancel(queue("b", 0)), 0);
	ck_assert_ptr_nonnull(eventail_work_queue(base, 0, note_start, queue_again, "c"));
	free_base(_i);
	ck_assert_str_eq(starts, "a");
	ck_assert_str_eq(endings, "b-aGc-");
}
END_TEST

static void
go_on_in_the_child(void)
{
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(endings, "aG-b-");
#ifndef __SANITIZE_THREAD__ /* It allows no new thread after a fork. */
	queue("c", 0);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_str_eq(endings, "aG-b-c");
#endif
}

static void
free_in_the_child(void)
{
	free_base(true);
	ck_assert_str_eq(endings, "aG-b-");
}

TEST_OURS_EACH(a_forked_child_cancels_what_had_not_finished_and_the_parent_goes_on, 2)
{
	SKIP_ON_WINDOWS("fork");
	if (_i == 0)
		SKIP_UNDER_QEMU("it aborts if the child of a threaded process starts a thread");
	ck_assert_int_eq(eventail_work_set_limits(base, 1, 0), 0);
	queue("a", 0);
	occupy_a_thread();
	queue("b", 0);
	ck_assert_int_eq(status_of_child(_i ? free_in_the_child : go_on_in_the_child), 0);
	open_gate_and_run();
	ck_assert_str_eq(endings, "aGb");
}
END_TEST

TEST_OURS(a_needless_reinit_loses_no_completion)
{
	ck_assert_int_eq(eventail_work_set_limits(base, 1, 0), 0);
	queue("a", 0);
	occupy_a_thread();
	ck_assert_int_eq(event_reinit(base), 0);
	ck_assert_int_eq(event_base_loop(base, EVLOOP_ONCE), 0);
	ck_assert_str_eq(endings, "a");
	open_gate_and_run();
}
END_TEST

static void
take_a_millisecond(void *unused)
{
	nanosleep(&(struct timespec){ 0, 1000000 }, NULL);
}

TEST_OURS(statistics_count_the_jobs_of_each_priority)
{
	struct eventail_work_stats stats;
	event_base_priority_init(base, 2);
	ck_assert_int_eq(eventail_work_get_stats(base, 0, &stats), -1);
	ck_assert_int_eq(eventail_base_enable_stats(base, true), 0);
	occupy_the_only_thread();
	for (int i = 0; i < 2; i++)
		ck_assert_ptr_nonnull(eventail_work_queue(base, 1, take_a_millisecond, NULL, NULL));
	ck_assert_int_eq(eventail_work_cancel(queue("a", 1)), 0);
	open_gate_and_run();

	ck_assert_int_eq(eventail_work_get_stats(base, 1, &stats), 0);
	ck_assert(stats.jobs == 2 && stats.cancelled == 1);
	ck_assert(stats.longest_job_ns >= 1000000 &&
	          stats.job_ns >= stats.longest_job_ns + 1000000);
	ck_assert_uint_ge(stats.longest_wait_ns, 1000000);
	ck_assert_int_eq(eventail_work_get_stats(base, EVENTAIL_WHOLE_BASE, &stats), 0);
	ck_assert_uint_eq(stats.jobs, 3);
	eventail_base_reset_stats(base);
	ck_assert_int_eq(eventail_work_get_stats(base, EVENTAIL_WHOLE_BASE, &stats), 0);
	ck_assert_uint_eq(stats.jobs, 0);
}
END_TEST

/* Each job is one counter, which its work raises by 1 and its completion by 10 or, if
 * cancelled, 11. */
enum { MANY = 20000 };
static int marks[MANY], next_mark, marks_done;
static uint64_t seed = 1;

static void
mark_work(void *mark)
{
	++*(int *)mark;
}

static void
mark_done(int error, void *mark)
{
	*(int *)mark += error ? 11 : 10;
	marks_done++;
}

static void
mark_done_and_queue_more(int error, void *mark)
{
	if (mark != NULL)
		mark_done(error, mark);
	for (int more = 1 + (random_below(&seed, 50) == 0); more > 0 && next_mark < MANY; more--) {
		int priority = random_below(&seed, 8) == 0 ? 0 : 1;
		struct eventail_work *work = eventail_work_queue(
			base, priority, mark_work, mark_done_and_queue_more, &marks[next_mark++]);
		if (work != NULL && random_below(&seed, 10) == 0)
			eventail_work_cancel(work);
	}
}

static void
assert_each_marked_once(void)
{
	int wrong = 0;
	for (int i = 0; i < MANY; i++)
		wrong += marks[i] != 11;
	ck_assert_int_eq(wrong, 0);
}

TEST_OURS(every_job_completes_exactly_once_under_load)
{
	event_base_priority_init(base, 2);
	ck_assert_int_eq(eventail_work_set_limits(base, 4, 0), 0);
	for (int i = 0; i < 10; i++)
		mark_done_and_queue_more(0, NULL);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	assert_each_marked_once();
}
END_TEST

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
static void
queue_half(void *half)
{
	for (int i = 0; i < MANY / 2; i++)
		eventail_work_queue(base, 0, mark_work, mark_done, (int *)half + i);
}

TEST_OURS(jobs_may_queue_jobs_on_a_base_with_locks)
{
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	free_base(true);
	ck_assert_int_eq(eventail_work_set_limits(base, 3, 0), 0);
	for (int i = 0; i < 2; i++)
		ck_assert_ptr_nonnull(
			eventail_work_queue(base, 0, queue_half, NULL, &marks[i * MANY / 2]));
	ck_assert_int_eq(event_base_dispatch(base), 1);
	assert_each_marked_once();
}
END_TEST
#endif
