/* event_reinit while a signal handler on another thread is about to wake the base. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#include "support/loop.h"
#include "support/sockets.h"

static _Thread_local bool stalling;
static sem_t stalled;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
ssize_t
write(int fd, const void *data, size_t len)
{
	if (stalling) {
		sem_post(&stalled);
		usleep(50000);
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
