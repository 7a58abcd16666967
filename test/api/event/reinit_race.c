/* event_reinit and event_base_free while another thread is about to wake the base. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

#include <event2/thread.h>

#include "support/loop.h"
#include "support/sockets.h"

SKIP_FILE_ON_WINDOWS("symbol interposition");

static _Thread_local bool stalling;
static sem_t stalled;
static atomic_bool stall_is_over;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
ssize_t
write(int fd, const void *data, size_t len)
{
	if (stalling) {
		sem_post(&stalled);
		usleep(50000);
		stall_is_over = true;
	}
	return writev(fd, &(struct iovec){ (void *)data, len }, 1);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void *
take_a_signal_slowly(void *unused)
{
	stalling = true;
	raise(SIGUSR1);
	return NULL;
}

TEST_OURS(handler_never_writes_to_a_number_that_reinit_gave_up)
{
	int calls = 0, below[2], pair[2];
	pthread_t thread;
	socket_pair(below);
	base_set_up();
	struct event *ev = evsignal_new(base, SIGUSR1, count_call, &calls);
	ck_assert_int_eq(event_add(ev, NULL), 0);
	socket_pair(pair);
	close(below[0]); /* The base's new descriptors go here. */
	close(below[1]);

	sem_init(&stalled, 0, 0);
	ck_assert_int_eq(pthread_create(&thread, NULL, take_a_signal_slowly, NULL), 0);
	ck_assert_int_eq(sem_wait(&stalled), 0);
	ck_assert_int_eq(event_reinit(base), 0);
	for (int i = 0; i < 4; i++)
		ck_assert_int_ge(dup(pair[0]), 0);
	ck_assert_int_eq(pthread_join(thread, NULL), 0);

	ck_assert_int_eq(read(pair[1], &(char){ 0 }, 1), -1);
	ck_assert_int_eq(event_base_loop(base, EVLOOP_ONCE), 0);
	ck_assert_int_eq(calls, 1);
	event_free(ev);
	base_tear_down();
}
END_TEST

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED

static sem_t polling;

/* The loop finds the break without having been woken. */
static void
wait_for_the_stall(void)
{
	before_each_poll = NULL;
	sem_post(&polling);
	ck_assert_int_eq(sem_wait(&stalled), 0);
}

static void *
break_the_loop_slowly(void *unused)
{
	ck_assert_int_eq(sem_wait(&polling), 0);
	stalling = true;
	event_base_loopbreak(base);
	return NULL;
}

/* libevent wakes the loop before it unlocks the base, so its loop cannot return in between. */
TEST_OURS(freeing_a_base_waits_for_a_thread_that_is_waking_it)
{
	pthread_t thread;
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	base_set_up();
	ck_assert_int_eq(event_base_once(base, -1, EV_TIMEOUT, do_nothing, NULL, MS(60000)), 0);
	sem_init(&stalled, 0, 0);
	sem_init(&polling, 0, 0);
	ck_assert_int_eq(pthread_create(&thread, NULL, break_the_loop_slowly, NULL), 0);

	fake_time_start();
	before_each_poll = wait_for_the_stall;
	ck_assert_int_eq(event_base_dispatch(base), 0);
	fake_time_stop();
	base_tear_down();
	ck_assert(stall_is_over);
	ck_assert_int_eq(pthread_join(thread, NULL), 0);
}
END_TEST

#endif
