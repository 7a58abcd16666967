#include <event2/buffer.h>
#include <event2/thread.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "support/interpose.h"
#include "support/loop.h"

enum { THREADS = 4, ROUNDS = 2000 };

static atomic_int inheriting_mutexes;
static _Thread_local int mutexes_taken; /* As a race detector would count them. */
static int counter;                     /* Guarded by the buffer's lock. */

#ifndef _WIN32
#include <dlfcn.h>

/* Stands in for libc's, since a mutex does not tell which protocol it has. */
int
pthread_mutexattr_setprotocol(pthread_mutexattr_t *attr, int protocol)
{
	int (*real)(pthread_mutexattr_t *, int) = dlsym(RTLD_NEXT, "pthread_mutexattr_setprotocol");
	inheriting_mutexes += protocol == PTHREAD_PRIO_INHERIT;
	return real(attr, protocol);
}

INTERPOSE(int, pthread_mutex_lock, pthread_mutex_t *mutex)
{
	mutexes_taken++;
	return LIBC(pthread_mutex_lock)(mutex);
}
#endif

static bool
new_base_inherits_priority(void)
{
	inheriting_mutexes = 0;
	event_base_free(event_base_new());
	return inheriting_mutexes > 0;
}

static void
run_on_threads(void *(*body)(void *), void *arg)
{
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, body, arg), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void *
count_under_the_lock(void *buffer)
{
	for (int i = 0; i < ROUNDS; i++) {
		evbuffer_lock(buffer);
		int seen = counter;
		evbuffer_add(buffer, "x", 1);
		if (i % 500 == 0)
			sched_yield();
		counter = seen + 1;
		evbuffer_unlock(buffer);
	}
	return NULL;
}

static void
assert_locks_exclude(void)
{
	struct evbuffer *buffer = evbuffer_new();
	ck_assert_int_eq(evbuffer_enable_locking(buffer, NULL), 0);
	run_on_threads(count_under_the_lock, buffer);
	ck_assert_int_eq(counter, THREADS * ROUNDS);
	ck_assert_int_eq(evbuffer_get_length(buffer), THREADS * ROUNDS);
	evbuffer_free(buffer);
}

TEST(locks_are_recursive_and_exclude_other_threads)
{
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	assert_locks_exclude();
}

TEST(a_race_detector_can_see_the_locks_of_bases_and_buffers)
{
	SKIP_ON_WINDOWS("symbol interposition");
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	struct event_base *locked = event_base_new();
	struct evbuffer *buffer = evbuffer_new();
	ck_assert_int_eq(evbuffer_enable_locking(buffer, NULL), 0);

	mutexes_taken = 0;
	event_base_loopbreak(locked);
	int for_base = mutexes_taken;
	evbuffer_add(buffer, "x", 1);
	int for_buffer = mutexes_taken - for_base;
	ck_assert(for_base > 0 && for_buffer > 0);
	evbuffer_free(buffer);
	event_base_free(locked);
}

TEST(checked_locks_exclude_other_threads)
{
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	evthread_enable_lock_debugging();
	assert_locks_exclude();
}

TEST_OURS(inheriting_locks_exclude_other_threads)
{
	ck_assert_int_eq(evthread_use_pthreads_with_flags(EVTHREAD_PTHREAD_PRIO_INHERIT), 0);
	assert_locks_exclude();
}

TEST_OURS_EACH(the_first_set_up_decides_on_inheritance, 2)
{
	bool inherit = _i;
	ck_assert_int_eq(
		evthread_use_pthreads_with_flags(inherit ? EVTHREAD_PTHREAD_PRIO_INHERIT : 0), 0);
	ck_assert_int_eq(
		evthread_use_pthreads_with_flags(inherit ? 0 : EVTHREAD_PTHREAD_PRIO_INHERIT), 0);
	ck_assert_int_eq(new_base_inherits_priority(), inherit);
}

TEST(set_up_may_be_repeated_quietly)
{
	capture_log();
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	ck_assert_str_eq(logged(), "");
}

static void *
set_up_and_lock(void *successes)
{
	int result = evthread_use_pthreads();
	struct evbuffer *buffer = evbuffer_new();
	*(atomic_int *)successes += result == 0 && evbuffer_enable_locking(buffer, NULL) == 0;
	evbuffer_free(buffer);
	return NULL;
}

TEST_OURS(threads_may_race_to_set_up)
{
	atomic_int successes = 0;
	run_on_threads(set_up_and_lock, &successes);
	ck_assert_int_eq(successes, THREADS);
}

TEST(a_notifiable_base_still_runs_dry)
{
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	struct event_base *own = event_base_new();
	ck_assert_int_eq(evthread_make_base_notifiable(own), 0);
	ck_assert_int_eq(event_base_dispatch(own), 1);
	event_base_free(own);
}
