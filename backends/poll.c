#include <errno.h>
#include <poll.h>

#include "backends/batch.h"

#ifndef POLLRDHUP
#define POLLRDHUP 0
#endif

struct entry {
	int place; /* In `watched`, counting from 1; 0 if absent. */
	uint32_t generation;
};

struct et_poller {
	struct pollfd *watched;
	int count, watched_room;
	struct entry *by_fd;
	int by_fd_room;
	struct et_batch batch;
};

static void
remove_fd(struct et_poller *poller, int fd)
{
	int place = fd < poller->by_fd_room ? poller->by_fd[fd].place : 0;
	if (place == 0)
		return;
	struct pollfd last = poller->watched[--poller->count];
	poller->watched[place - 1] = last;
	poller->by_fd[last.fd].place = place;
	poller->by_fd[fd].place = 0;
}

static int
add_fd(struct et_poller *poller, int fd)
{
	struct entry *by_fd = et_grow(poller->by_fd, &poller->by_fd_room, fd, sizeof *by_fd);
	if (by_fd == NULL)
		return -ENOMEM;
	poller->by_fd = by_fd;
	if (by_fd[fd].place != 0)
		return 0;

	struct pollfd *watched =
		et_grow(poller->watched, &poller->watched_room, poller->count, sizeof *watched);
	if (watched == NULL)
		return -ENOMEM;
	poller->watched = watched;
	by_fd[fd].place = ++poller->count;
	return 0;
}

static int
poll_update(struct et_poller *poller, const struct et_change *change)
{
	unsigned mask = change->new_mask;
	if (mask == 0) {
		remove_fd(poller, change->fd);
		return 0;
	}
	int err = add_fd(poller, change->fd);
	if (err)
		return err;

	struct entry *entry = &poller->by_fd[change->fd];
	entry->generation = change->generation;
	poller->watched[entry->place - 1] = (struct pollfd){
		.fd = change->fd,
		.events = (mask & ET_IN ? POLLIN : 0) | (mask & ET_OUT ? POLLOUT : 0) |
		          (mask & ET_RDHUP ? POLLRDHUP : 0),
	};
	return 0;
}

static uint8_t
mask_of(short events)
{
	return (events & POLLIN ? ET_IN : 0) | (events & POLLOUT ? ET_OUT : 0) |
	       (events & POLLRDHUP ? ET_RDHUP : 0) | (events & POLLHUP ? ET_HUP : 0) |
	       (events & POLLERR ? ET_ERR : 0) | (events & POLLNVAL ? ET_ERR | ET_BADFD : 0);
}

static int
poll_wait(struct et_poller *poller, int64_t timeout_ns, const struct et_ready **batch)
{
	int ready = poll(poller->watched, poller->count, et_timeout_ms(timeout_ns));
	if (ready < 0) /* POSIX allows EAGAIN, for a passing lack of memory. */
		return errno == EINTR || errno == EAGAIN ? 0 : -errno;

	ready = et_batch_fit(&poller->batch, ready);
	int count = 0;
	for (const struct pollfd *next = poller->watched; count < ready; next++) {
		if (next->revents != 0)
			poller->batch.reports[count++] =
				(struct et_ready){ next->fd, poller->by_fd[next->fd].generation,
				                   mask_of(next->revents) };
	}
	*batch = poller->batch.reports;
	return count;
}

static void
poll_close(struct et_poller *poller)
{
	et_free(poller->watched);
	et_free(poller->by_fd);
	et_free(poller->batch.reports);
	et_free(poller);
}

static struct et_poller *
poll_open(unsigned flags)
{
	struct et_poller *poller = et_calloc(1, sizeof *poller);
	if (poller != NULL && et_batch_fit(&poller->batch, ET_FIRST_BATCH) == 0) {
		et_free(poller);
		return NULL;
	}
	return poller;
}

const struct et_backend et_poll_backend = {
	.name = "poll",
	.features =
		ET_FEATURE_ANY_FD | ET_MACOS_FEATURES | (POLLRDHUP ? ET_FEATURE_EARLY_CLOSE : 0),
	.open = poll_open,
	.close = poll_close,
	.update = poll_update,
	.wait = poll_wait,
};
