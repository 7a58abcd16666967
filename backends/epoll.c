#include <errno.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "backends/batch.h"

enum { LARGEST_BATCH = 4096 };

struct et_poller {
	int epoll_fd;
	int timer_fd; /* Ends waits to the nanosecond, or is -1. */
	bool timer_armed;
	uint8_t new_files; /* A bit for each of the last changes in doubt: it was of a new file. */
	struct epoll_event *events;
	int events_room;
	struct et_batch batch;
};

static int
control(struct et_poller *poller, int operation, const struct et_change *change)
{
	unsigned mask = change->new_mask;
	struct epoll_event event = {
		.events = (mask & ET_IN ? EPOLLIN : 0) | (mask & ET_OUT ? EPOLLOUT : 0) |
		          (mask & ET_RDHUP ? EPOLLRDHUP : 0) | (mask & ET_EDGE ? EPOLLET : 0) |
		          (mask & ET_ONESHOT ? EPOLLONESHOT : 0),
		.data.u64 = (uint64_t)change->generation << 32 | (uint32_t)change->fd,
	};
	return epoll_ctl(poller->epoll_fd, operation, change->fd, &event) == 0 ? 0 : -errno;
}

static int
epoll_update(struct et_poller *poller, const struct et_change *change)
{
	/* The caller closed its own, and the number became ours. */
	if (change->fd == poller->timer_fd)
		return change->new_mask ? -EBADF : 0;
	if (change->new_mask == 0) {
		control(poller, EPOLL_CTL_DEL, change);
		return 0;
	}

	/* The kernel keys an entry by number and file, so either guess can be wrong. Programs have
	 * habits: one keeps closing and accepting, another keeps setting up the same socket. */
	bool is_new = change->old_mask == 0 ||
	              (change->in_doubt && __builtin_popcount(poller->new_files) > CHAR_BIT / 2);
	int err = control(poller, is_new ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, change);
	if (err == -ENOENT || err == -EEXIST) {
		is_new = !is_new;
		err = control(poller, is_new ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, change);
	}
	if (change->in_doubt)
		poller->new_files = (uint8_t)(poller->new_files << 1 | is_new);
	return err;
}

static bool
epoll_holds(struct et_poller *poller, const struct et_change *entry)
{
	int err = control(poller, EPOLL_CTL_MOD, entry);
	return err == 0 || err == -ENOMEM;
}

static bool
make_room(struct et_poller *poller, int count)
{
	if (et_batch_fit(&poller->batch, count) < count)
		return false;
	struct epoll_event *grown =
		et_grow(poller->events, &poller->events_room, count - 1, sizeof *grown);
	if (grown != NULL)
		poller->events = grown;
	return grown != NULL;
}

/* Returns the timeout that is left for epoll_wait. */
static int
arm_timer(struct et_poller *poller, int64_t timeout_ns)
{
	if (poller->timer_fd < 0 || timeout_ns == 0 || (timeout_ns < 0 && !poller->timer_armed))
		return et_timeout_ms(timeout_ns);

	int64_t ns = ET_MIN(ET_MAX(timeout_ns, 0), INT32_MAX * ET_NS_PER_S);
	struct itimerspec expiry = { .it_value = { ns / ET_NS_PER_S, ns % ET_NS_PER_S } };
	if (timerfd_settime(poller->timer_fd, 0, &expiry, NULL) < 0)
		return et_timeout_ms(timeout_ns);
	poller->timer_armed = ns > 0;
	return -1;
}

static uint8_t
mask_of(uint32_t events)
{
	if (et_likely(events == EPOLLIN))
		return ET_IN;
	return (events & EPOLLIN ? ET_IN : 0) | (events & EPOLLOUT ? ET_OUT : 0) |
	       (events & EPOLLRDHUP ? ET_RDHUP : 0) | (events & EPOLLHUP ? ET_HUP : 0) |
	       (events & EPOLLERR ? ET_ERR : 0);
}

static int
epoll_wait_for(struct et_poller *poller, int64_t timeout_ns, const struct et_ready **batch)
{
	int timeout_ms = arm_timer(poller, timeout_ns);
	int ready = epoll_wait(poller->epoll_fd, poller->events, poller->events_room, timeout_ms);
	if (ready < 0)
		return errno == EINTR ? 0 : -errno;

	int count = 0;
	for (int i = 0; i < ready; i++) {
		uint64_t tag = poller->events[i].data.u64;
		poller->batch.reports[count] = (struct et_ready){
			.fd = (int)(uint32_t)tag,
			.generation = tag >> 32,
			.mask = mask_of(poller->events[i].events),
		};
		count += (int)(uint32_t)tag != poller->timer_fd;
	}
	if (ready == poller->events_room && ready < LARGEST_BATCH)
		make_room(poller, 2 * ready);
	*batch = poller->batch.reports;
	return count;
}

static void
epoll_close(struct et_poller *poller)
{
	int saved_errno = errno;
	if (poller->epoll_fd >= 0)
		close(poller->epoll_fd);
	if (poller->timer_fd >= 0)
		close(poller->timer_fd);
	et_free(poller->events);
	et_free(poller->batch.reports);
	et_free(poller);
	errno = saved_errno;
}

static bool
open_timer(struct et_poller *poller)
{
	poller->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	/* Edge-triggered, so that an expiry need not be read. */
	struct et_change change = { .fd = poller->timer_fd, .new_mask = ET_IN | ET_EDGE };
	return poller->timer_fd >= 0 && control(poller, EPOLL_CTL_ADD, &change) == 0;
}

static struct et_poller *
epoll_open(unsigned flags)
{
	struct et_poller *poller = et_malloc(sizeof *poller);
	if (poller == NULL)
		return NULL;

	*poller = (struct et_poller){ .epoll_fd = epoll_create1(EPOLL_CLOEXEC), .timer_fd = -1 };
	if (poller->epoll_fd < 0 || !make_room(poller, ET_FIRST_BATCH) ||
	    (flags & ET_POLLER_PRECISE && !open_timer(poller))) {
		epoll_close(poller);
		return NULL;
	}
	return poller;
}

static int
epoll_descriptor(struct et_poller *poller)
{
	return poller->epoll_fd;
}

const struct et_backend et_epoll_backend = {
	.name = "epoll",
	.features = ET_FEATURE_EDGE | ET_FEATURE_CONSTANT_TIME | ET_FEATURE_EARLY_CLOSE |
	            ET_FEATURE_LIVE_UPDATE,
	.open = epoll_open,
	.close = epoll_close,
	.update = epoll_update,
	.holds = epoll_holds,
	.wait = epoll_wait_for,
	.descriptor = epoll_descriptor,
};
