/* The functions below replace libc's, which a fortified header would define inline. */
#undef _FORTIFY_SOURCE

#include "support/fake_time.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/select.h>
#include <sys/time.h>
#include <time.h>

#include <event2/event-config.h>

#ifdef EVENT__HAVE_SYS_EPOLL_H
#include <sys/epoll.h>
#endif
#ifdef EVENT__HAVE_KQUEUE
#include <sys/event.h>
#endif

#include "support/interpose.h"

#define US_PER_S INT64_C(1000000)

const char faulty_polls;

void (*before_each_poll)(void);

static bool faking;
static int64_t monotonic_start_us, wall_start_us;
/* Its uses are relaxed, or they would order the threads and hide races from a detector. */
static _Atomic int64_t elapsed_us;

void
fake_time_start(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	monotonic_start_us = (now.tv_sec + 1) * US_PER_S;
	clock_gettime(CLOCK_REALTIME, &now);
	wall_start_us = (now.tv_sec + 1) * US_PER_S;
	elapsed_us = 0;
	faking = true;
}

void
fake_time_stop(void)
{
	faking = false;
}

void
fake_time_advance_us(int64_t us)
{
	atomic_fetch_add_explicit(&elapsed_us, us, memory_order_relaxed);
}

void
fake_time_step_wall_clock_us(int64_t us)
{
	wall_start_us += us;
}

int64_t
fake_time_elapsed_us(void)
{
	return atomic_load_explicit(&elapsed_us, memory_order_relaxed);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

INTERPOSE(int, clock_gettime, clockid_t clock, struct timespec *now)
{
	if (!faking || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
		return LIBC(clock_gettime)(clock, now);

	bool wall = clock == CLOCK_REALTIME;
#ifdef CLOCK_REALTIME_COARSE
	wall |= clock == CLOCK_REALTIME_COARSE;
#endif
	int64_t us = (wall ? wall_start_us : monotonic_start_us) + fake_time_elapsed_us();
	*now = (struct timespec){ us / US_PER_S, us % US_PER_S * 1000 };
	return 0;
}

#ifdef __FreeBSD__
typedef struct timezone time_zone;
#else
typedef void time_zone;
#endif

int
gettimeofday(struct timeval *restrict now, time_zone *restrict zone)
{
	struct timespec precise;
	int result = clock_gettime(CLOCK_REALTIME, &precise);
	*now = (struct timeval){ precise.tv_sec, precise.tv_nsec / 1000 };
	return result;
}

/* Announces a poll, and says whether its wait is to be skipped. */
static bool
begin_poll(int64_t timeout_us)
{
	if (before_each_poll != NULL)
		before_each_poll();
	return faking && timeout_us > 0;
}

static int
end_skipped_wait(int ready, int64_t timeout_us)
{
	if (ready == 0)
		fake_time_advance_us(timeout_us);
	return ready;
}

#ifdef EVENT__HAVE_SYS_EPOLL_H
INTERPOSE(int, epoll_wait, int epoll, struct epoll_event *events, int room, int ms)
{
	if (FAULT(EINTR))
		return -1;
	if (!begin_poll(ms * INT64_C(1000)))
		return LIBC(epoll_wait)(epoll, events, room, ms);
	return end_skipped_wait(LIBC(epoll_wait)(epoll, events, room, 0), ms * INT64_C(1000));
}
#endif

#ifdef EVENT__HAVE_KQUEUE
#ifdef __NetBSD__
typedef size_t kevent_count;
#else
typedef int kevent_count;
#endif

/* A call with no room for events is no poll. One that is interrupted has made its changes. */
INTERPOSE(int, kevent, int queue, const struct kevent *changes, kevent_count count,
          struct kevent *events, kevent_count room, const struct timespec *timeout)
{
	if (room > 0 && count == 0 && FAULT(EINTR))
		return -1;
	int64_t us = timeout ? timeout->tv_sec * US_PER_S + (timeout->tv_nsec + 999) / 1000 : -1;
	if (room == 0 || !begin_poll(us))
		return LIBC(kevent)(queue, changes, count, events, room, timeout);
	return end_skipped_wait(
		LIBC(kevent)(queue, changes, count, events, room, &(struct timespec){ 0 }), us);
}
#endif

INTERPOSE(int, poll, struct pollfd *fds, nfds_t count, int ms)
{
	if (FAULT(EINTR, ENOMEM))
		return -1;
	if (!begin_poll(ms * INT64_C(1000)))
		return LIBC(poll)(fds, count, ms);
	return end_skipped_wait(LIBC(poll)(fds, count, 0), ms * INT64_C(1000));
}

INTERPOSE(int, select, int limit, fd_set *restrict in, fd_set *restrict out,
          fd_set *restrict urgent, struct timeval *restrict timeout)
{
	if (FAULT(EINTR, ENOMEM))
		return -1;
	int64_t us = timeout ? timeout->tv_sec * US_PER_S + timeout->tv_usec : -1;
	if (!begin_poll(us))
		return LIBC(select)(limit, in, out, urgent, timeout);
	return end_skipped_wait(LIBC(select)(limit, in, out, urgent, &(struct timeval){ 0 }), us);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
