/* Several threads change a base and their events in every way, while its loop runs them. */
#include <event2/event-config.h>

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include <event2/thread.h>
#include <eventail.h>

#include "actors.h"

#ifndef EVENT__DISABLE_THREAD_SUPPORT

enum { LEVELS = 3, STEPS = 1000 };

struct meddler {
	pthread_t thread;
	uint64_t seed;
	int fd;
	struct event *ev;
};

static atomic_int mistakes, finalizers_owed, onces_owed, meddlers_left;

/* The argument goes with its event. */
static void
touch(evutil_socket_t fd, short what, void *alive)
{
	mistakes += !*(atomic_bool *)alive;
	sched_yield();
	mistakes += !*(atomic_bool *)alive;
}

static void
bury(void *alive)
{
	*(atomic_bool *)alive = false;
	free(alive);
}

static void
finalized(struct event *ev, void *alive)
{
	bury(alive);
	finalizers_owed--;
}

static void
once_ran(evutil_socket_t fd, short what, void *unused)
{
	onces_owed--;
}

static int
roll(struct meddler *self, int sides)
{
	return (int)random_below(&self->seed, sides);
}

static void
make_event(struct meddler *self)
{
	const short kinds[] = { 0, EV_WRITE, EV_READ, EV_SIGNAL };
	short kind = kinds[roll(self, COUNT(kinds))];
	atomic_bool *alive = malloc(sizeof *alive);
	*alive = true;
	self->ev = event_new(base,
	                     kind == EV_SIGNAL ? SIGUSR1
	                     : kind            ? self->fd
	                                       : -1,
	                     kind | (roll(self, 2) ? EV_PERSIST : 0), touch, alive);
}

static void
end_event(struct meddler *self)
{
	void *alive = event_get_callback_arg(self->ev);
	if (roll(self, 2)) {
		event_free(self->ev);
		bury(alive);
	} else {
		finalizers_owed++;
		mistakes += event_free_finalize(0, self->ev, finalized) != 0;
	}
}

static void
change_event(struct meddler *self)
{
	const struct timeval *timeouts[] = { NULL, US(50),
		                             event_base_init_common_timeout(base, US(80)) };
	switch (roll(self, 8)) {
	case 0:
		mistakes +=
			(roll(self, 2) ? event_del(self->ev) : event_del_noblock(self->ev)) != 0;
		break;
	case 1:
		mistakes += event_remove_timer(self->ev) != 0;
		break;
	case 2:
		event_active(self->ev, EV_TIMEOUT, 2);
		break;
	case 3:
		event_priority_set(self->ev, roll(self, LEVELS));
		break;
	case 4:
		end_event(self);
		make_event(self);
		break;
	default:
		mistakes += event_add(self->ev, timeouts[roll(self, COUNT(timeouts))]) != 0;
		event_pending(self->ev, ANY_STATE, &(struct timeval){ 0 });
	}
}

static void
change_base(struct meddler *self)
{
	switch (roll(self, 8)) {
	case 0:
		mistakes += eventail_base_set_policy(base, roll(self, 3), 1) != 0;
		break;
	case 1:
		mistakes += eventail_base_enable_stats(base, roll(self, 2)) != 0;
		eventail_base_get_stats(base, EVENTAIL_WHOLE_BASE, &(struct eventail_stats){ 0 });
		break;
	case 2:
		mistakes += eventail_base_log_slow(base, roll(self, 2) * 1000000) != 0;
		break;
	case 3:
		mistakes += event_reinit(base) != 0;
		break;
	case 4:
		mistakes += event_base_loopcontinue(base) != 0;
		break;
	case 5:
		event_base_active_by_signal(base, SIGUSR1);
		event_base_active_by_fd(base, self->fd, EV_READ);
		break;
	case 6:
		raise(SIGUSR1);
		break;
	default:
		onces_owed++;
		mistakes += event_base_once(base, -1, EV_TIMEOUT, once_ran, NULL, NULL) != 0;
	}
}

static void *
meddle(void *arg)
{
	struct meddler *self = arg;
	make_event(self);
	for (int step = 0; step < STEPS; step++) {
		(roll(self, 3) ? change_event : change_base)(self);
		if (step % 8 == 0)
			usleep(1);
	}
	end_event(self);
	if (--meddlers_left == 0)
		event_base_loopbreak(base);
	return NULL;
}

static void
start_meddlers(evutil_socket_t fd, short what, void *arg)
{
	struct meddler *meddlers = arg;
	for (int i = meddlers_left - 1; i >= 0; i--) {
		meddlers[i] = (struct meddler){ .seed = i, .fd = quiet_socket(NULL) };
		OK(pthread_create(&meddlers[i].thread, NULL, meddle, &meddlers[i]));
	}
}

TEST_OURS_EACH(other_threads_may_free_cancel_and_reconfigure, 2)
{
	struct meddler meddlers[3];
	signal(SIGUSR1, SIG_IGN);
	OK(evthread_use_pthreads_with_flags(_i ? EVTHREAD_PTHREAD_PRIO_INHERIT : 0));
	base_set_up();
	OK(event_base_priority_init(base, LEVELS));
	meddlers_left = COUNT(meddlers);
	OK(event_base_once(base, -1, EV_TIMEOUT, start_meddlers, meddlers, NULL));
	OK(event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY));
	for (int i = 0; i < COUNT(meddlers); i++)
		OK(pthread_join(meddlers[i].thread, NULL));

	LOOP_GIVES(0, 1, "");
	ck_assert_int_eq(mistakes, 0);
	ck_assert_int_eq(finalizers_owed, 0);
	ck_assert_int_eq(onces_owed, 0);
	LOG_IS_EMPTY();
	base_tear_down();
}
END_TEST

#endif
