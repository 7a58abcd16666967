/* kqueue, for the BSDs and macOS.
 *
 * Reading and writing are separate filters, so a descriptor has up to two, whose reports are
 * merged. A filter belongs to the number and goes when that is closed, so no report is ever stale,
 * and the generation can stay here.
 *
 * A socket's changes go to the kernel with the next wait, at no cost in system calls. Anything else
 * is registered at once, because the kernel may refuse it, and the caller has to know. */
#include <sys/types.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/event.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/batch.h"
#include "sys/fork.h"

enum {
	FILTERS = ET_IN | ET_OUT,
	MODES = ET_EDGE | ET_ONESHOT,
	CHANGES_PER_FD = 4, /* Each filter may be deleted and added again. */
	LARGEST_BATCH = 4096,
};

struct entry {
	uint32_t generation;
	int place;            /* Of its latest report in the batch. */
	uint8_t wanted, told; /* Masks */
	bool is_socket;
	bool queued;
};

struct et_poller {
	int queue;
	long process; /* A forked child has no such queue, and the number may be another file's. */
	bool is_watched; /* By an outer loop, which needs every change to be made at once. */
	struct entry *by_fd;
	int by_fd_room;
	int *queued, queued_count, queued_room;
	struct kevent *events; /* Holds the changes on the way in, and always has room for them. */
	int events_room;
	struct et_batch batch;
};

static bool
make_room(struct et_poller *poller, int count)
{
	struct kevent *grown =
		et_grow(poller->events, &poller->events_room, count - 1, sizeof *grown);
	if (grown != NULL)
		poller->events = grown;
	return grown != NULL &&
	       et_batch_fit(&poller->batch, poller->events_room) == poller->events_room;
}

/* Lists what would bring the kernel up to date, and returns how many changes that is. A second
 * EV_ADD does not change a filter's mode, so a new mode needs a deletion first. */
static int
list_changes(int fd, const struct entry *entry, struct kevent *changes)
{
	int count = 0, mode = (entry->wanted & ET_EDGE ? EV_CLEAR : 0) |
	                      (entry->wanted & ET_ONESHOT ? EV_ONESHOT : 0);
	for (unsigned bit = ET_IN; bit <= ET_OUT; bit <<= 1) {
		int filter = bit == ET_IN ? EVFILT_READ : EVFILT_WRITE;
		if (entry->told & bit && (entry->told ^ entry->wanted) & (bit | MODES)) {
			EV_SET(&changes[count], fd, filter, EV_DELETE, 0, 0, 0);
			count++;
		}
		if (entry->wanted & bit) {
			EV_SET(&changes[count], fd, filter, EV_ADD | mode, 0, 0, 0);
			count++;
		}
	}
	return count;
}

/* One at a time, since a call with no room for errors stops at the first. A deletion may fail: the
 * descriptor was closed. */
static int
tell_now(struct et_poller *poller, int fd, struct entry *entry)
{
	struct kevent changes[CHANGES_PER_FD];
	int count = list_changes(fd, entry, changes), err = 0;
	for (int i = 0; i < count; i++) {
		if (kevent(poller->queue, &changes[i], 1, NULL, 0, NULL) < 0 &&
		    changes[i].flags & EV_ADD)
			err = -errno;
	}
	entry->told = entry->wanted;
	return err;
}

/* macOS refuses terminals and /dev/null. A pipe that has no reader is refused too, on NetBSD with
 * EBADF. To the engine those are all like a regular file on epoll. */
static int
update_now(struct et_poller *poller, int fd, struct entry *entry, unsigned mask)
{
	unsigned before = entry->wanted;
	entry->wanted = mask;
	int err = tell_now(poller, fd, entry);
	if (err == 0)
		return 0;
	bool is_shortage = err == -ENOMEM;
	entry->wanted = is_shortage ? before : 0;
	tell_now(poller, fd, entry);
	return is_shortage ? err : -EPERM;
}

static int
update_later(struct et_poller *poller, int fd, struct entry *entry, unsigned mask)
{
	if (!entry->queued) {
		int *queued = et_grow(poller->queued, &poller->queued_room, poller->queued_count,
		                      sizeof *queued);
		if (queued != NULL)
			poller->queued = queued;
		if (queued == NULL ||
		    !make_room(poller, (poller->queued_count + 1) * CHANGES_PER_FD))
			return update_now(poller, fd, entry, mask);
		queued[poller->queued_count++] = fd;
		entry->queued = true;
	}
	entry->wanted = mask;
	return 0;
}

/* Gives `fd` an entry, and finds out what it is now. kqueue would take a regular file, but not call
 * it readable at its end, so a reader would never learn of that. */
static int
examine(struct et_poller *poller, int fd)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return -errno;
	struct entry *by_fd = et_grow(poller->by_fd, &poller->by_fd_room, fd, sizeof *by_fd);
	if (by_fd == NULL)
		return -ENOMEM;
	poller->by_fd = by_fd;
	by_fd[fd].is_socket = S_ISSOCK(status.st_mode);
	if (!S_ISREG(status.st_mode))
		return 0;
	by_fd[fd].wanted = by_fd[fd].told = 0;
	return -EPERM;
}

static int
kqueue_update(struct et_poller *poller, const struct et_change *change)
{
	int fd = change->fd;
	unsigned mask = change->new_mask & FILTERS ? change->new_mask & (FILTERS | MODES) : 0;
	bool is_known = fd < poller->by_fd_room;
	bool is_same_socket = is_known && poller->by_fd[fd].is_socket && change->old_mask != 0 &&
	                      change->old_mask != change->new_mask && !change->in_doubt;
	int err = mask == 0 || is_same_socket ? 0 : examine(poller, fd);
	if (err || (mask == 0 && !is_known))
		return err;

	struct entry *entry = &poller->by_fd[fd];
	err = (entry->is_socket && !poller->is_watched ? update_later : update_now)(poller, fd,
	                                                                            entry, mask);
	if (err == 0)
		entry->generation = change->generation;
	return err;
}

static bool
kqueue_holds(struct et_poller *poller, const struct et_change *registered)
{
	const struct entry *entry = &poller->by_fd[registered->fd];
	struct kevent probe;
	EV_SET(&probe, registered->fd, entry->told & ET_IN ? EVFILT_READ : EVFILT_WRITE, EV_ENABLE,
	       0, 0, 0);
	return entry->queued || !(entry->told & FILTERS) ||
	       kevent(poller->queue, &probe, 1, NULL, 0, NULL) == 0;
}

/* Returns how many changes are now at the start of poller->events. */
static int
take_changes(struct et_poller *poller)
{
	int count = 0;
	for (int i = 0; i < poller->queued_count; i++) {
		struct entry *entry = &poller->by_fd[poller->queued[i]];
		count += list_changes(poller->queued[i], entry, poller->events + count);
		entry->told = entry->wanted;
		entry->queued = false;
	}
	poller->queued_count = 0;
	return count;
}

/* What an event means to the caller. A change to a descriptor that was closed means nothing. One
 * that lacked memory is tried again; any other failure is for the program's own I/O to meet. */
static unsigned
mask_of(struct et_poller *poller, const struct kevent *event)
{
	struct entry *entry = &poller->by_fd[event->ident];
	unsigned bit = event->filter == EVFILT_READ ? ET_IN : ET_OUT;
	if (!(event->flags & EV_ERROR)) {
		if (entry->told & ET_ONESHOT)
			entry->told &= ~bit;
		return bit;
	}
	if (event->data == ENOMEM)
		update_later(poller, (int)event->ident, entry, entry->wanted);
	bool is_news = event->data != ENOMEM && event->data != ENOENT && event->data != EBADF;
	return is_news && entry->wanted & bit ? ET_ERR : 0;
}

static int
merge_reports(struct et_poller *poller, int ready)
{
	int count = 0;
	for (int i = 0; i < ready && i < poller->batch.room; i++) {
		struct kevent event = poller->events[i];
		int fd = (int)event.ident;
		unsigned mask = mask_of(poller, &event);
		struct entry *entry = &poller->by_fd[fd];
		struct et_ready *reports = poller->batch.reports;
		if (entry->place < count && reports[entry->place].fd == fd)
			reports[entry->place].mask |= mask;
		else if (mask != 0)
			reports[entry->place = count++] =
				(struct et_ready){ fd, entry->generation, mask };
	}
	return count;
}

/* The changes are made even if a signal then ends the wait. */
static int
call_kernel(struct et_poller *poller, int64_t timeout_ns)
{
	int64_t ns = ET_MIN(timeout_ns, 86400 * ET_NS_PER_S); /* macOS refuses a very long one. */
	struct timespec timeout = { ns / ET_NS_PER_S, ns % ET_NS_PER_S };
	int changes = take_changes(poller), room = ET_MIN(poller->events_room, poller->batch.room);
	int ready = kevent(poller->queue, poller->events, changes, poller->events, room,
	                   ns < 0 ? NULL : &timeout);
	return ready >= 0 ? ready : errno == EINTR ? 0 : -errno;
}

static int
kqueue_wait(struct et_poller *poller, int64_t timeout_ns, const struct et_ready **batch)
{
	int ready = call_kernel(poller, timeout_ns);
	int count = merge_reports(poller, ready);
	/* A call in which a change failed has neither waited nor looked at anything else. */
	if (ready > 0 && count == 0 && poller->queued_count == 0) {
		ready = call_kernel(poller, timeout_ns);
		count = merge_reports(poller, ready);
	}
	if (ready == poller->events_room && ready < LARGEST_BATCH)
		make_room(poller, 2 * ready);
	*batch = poller->batch.reports;
	return ready < 0 ? ready : count;
}

static void
kqueue_close(struct et_poller *poller)
{
	int saved_errno = errno;
	if (poller->queue >= 0 && poller->process == et_process_id())
		close(poller->queue);
	et_free(poller->by_fd);
	et_free(poller->queued);
	et_free(poller->events);
	et_free(poller->batch.reports);
	et_free(poller);
	errno = saved_errno;
}

static struct et_poller *
kqueue_open(unsigned flags)
{
	struct et_poller *poller = et_malloc(sizeof *poller);
	if (poller == NULL)
		return NULL;
	*poller = (struct et_poller){ .queue = kqueue(), .process = et_process_id() };
	if (poller->queue < 0 || fcntl(poller->queue, F_SETFD, FD_CLOEXEC) < 0 ||
	    !make_room(poller, ET_FIRST_BATCH)) {
		kqueue_close(poller);
		return NULL;
	}
	return poller;
}

static int
kqueue_descriptor(struct et_poller *poller)
{
	poller->is_watched = true;
	while (poller->queued_count > 0) {
		int fd = poller->queued[--poller->queued_count];
		poller->by_fd[fd].queued = false;
		tell_now(poller, fd, &poller->by_fd[fd]);
	}
	return poller->queue;
}

const struct et_backend et_kqueue_backend = {
	.name = "kqueue",
	.features = ET_FEATURE_EDGE | ET_FEATURE_CONSTANT_TIME | ET_FEATURE_ANY_FD |
	            ET_FEATURE_LATE_ERRORS | ET_MACOS_FEATURES,
	.open = kqueue_open,
	.close = kqueue_close,
	.update = kqueue_update,
	.holds = kqueue_holds,
	.wait = kqueue_wait,
	.descriptor = kqueue_descriptor,
};
