#include "event/debug.h"

#include <fcntl.h>
#include <pthread.h>

#include "sys/alloc.h"
#include "sys/log.h"

/* An event's own flags cannot be trusted here: its memory may have been freed and reused. */
struct record {
	struct record *next;
	const struct event *ev;
	bool added;
};

struct bucket {
	struct record *first;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct bucket *buckets;
static size_t bucket_count, record_count;

static struct bucket *
bucket_of(const struct event *ev)
{
	return &buckets[((uint64_t)(uintptr_t)ev * UINT64_C(0x9e3779b97f4a7c15) >> 32) %
	                bucket_count];
}

/* The link that points to the event's record, or NULL. */
static struct record **
find(const struct event *ev)
{
	if (bucket_count == 0)
		return NULL;
	struct record **link = &bucket_of(ev)->first;
	while (*link != NULL && (*link)->ev != ev)
		link = &(*link)->next;
	return *link ? link : NULL;
}

static void
push(struct record *record)
{
	struct bucket *bucket = bucket_of(record->ev);
	record->next = bucket->first;
	bucket->first = record;
}

static bool
grow(void)
{
	struct bucket *old = buckets, *grown = et_calloc(2 * bucket_count + 63, sizeof *grown);
	size_t old_count = bucket_count;
	if (grown == NULL)
		return false;

	buckets = grown;
	bucket_count = 2 * bucket_count + 63;
	for (size_t i = 0; i < old_count; i++) {
		for (struct record *record = old[i].first, *next; record != NULL; record = next) {
			next = record->next;
			push(record);
		}
	}
	et_free(old);
	return true;
}

static bool
insert(const struct event *ev)
{
	struct record *record =
		record_count < bucket_count || grow() ? et_malloc(sizeof *record) : NULL;
	if (record == NULL)
		return false;
	*record = (struct record){ .ev = ev };
	push(record);
	record_count++;
	return true;
}

static void
erase(struct record **link)
{
	struct record *record = *link;
	*link = record->next;
	et_free(record);
	record_count--;
}

void
et_debug_step(const struct event *ev, enum et_debug_step step, const char *caller)
{
	pthread_mutex_lock(&mutex);
	struct record **link = find(ev);
	bool known = link != NULL, added = known && (*link)->added;
	if (known && step == ET_DEBUG_FORGET)
		erase(link);
	else if (known && (step == ET_DEBUG_ADDED || step == ET_DEBUG_DELETED))
		(*link)->added = step == ET_DEBUG_ADDED;
	pthread_mutex_unlock(&mutex);

	if (step == ET_DEBUG_USE && !known)
		et_fatal(ET_ABORT, "%s: event %p is not assigned", caller, (const void *)ev);
	if (step == ET_DEBUG_REASSIGN && added)
		et_fatal(ET_ABORT, "%s: event %p is still added", caller, (const void *)ev);
}

bool
et_debug_admit(const struct event *ev, evutil_socket_t fd, short events)
{
	int fd_flags = fd < 0 || events & EV_SIGNAL ? -1 : fcntl(fd, F_GETFL);
	if (fd_flags >= 0 && !(fd_flags & O_NONBLOCK))
		et_fatal(ET_ABORT, "event_assign: descriptor %d is in blocking mode", fd);
	et_debug_step(ev, ET_DEBUG_REASSIGN, "event_assign");

	pthread_mutex_lock(&mutex);
	bool recorded = find(ev) != NULL || insert(ev);
	pthread_mutex_unlock(&mutex);
	return recorded;
}

void
et_debug_shut_down(void)
{
	for (size_t i = 0; i < bucket_count; i++) {
		while (buckets[i].first != NULL)
			erase(&buckets[i].first);
	}
	et_free(buckets);
	buckets = NULL;
	bucket_count = 0;
	et_hooks.debug_mode = false;
}

void
event_enable_debug_mode(void)
{
#ifndef DISABLE_DEBUG_MODE
	if (et_hooks.debug_mode)
		et_fatal(1, "event_enable_debug_mode: debug mode is on already");
	if (et_hooks.events_in_use)
		et_fatal(1,
		         "event_enable_debug_mode: it is too late once a base or an event exists");
	et_hooks.debug_mode = et_hooks.caches_off = true;
#endif
}

void
event_debug_unassign(struct event *ev)
{
	if (et_debugging())
		et_debug_step(ev, ET_DEBUG_REASSIGN, __func__);
	et_debug_forget(ev);
	ev->ev_state &= ~EVLIST_INIT;
}
