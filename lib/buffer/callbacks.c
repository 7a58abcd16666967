/* Telling the program of changes: reference cleanups, and callbacks at once or from the loop. */
#include <event2/buffer_compat.h>

#include "buffer/chain.h"
#include "buffer/change.h"
#include "event/base_access.h"
#include "event/callee.h"
#include "event/defer.h"

struct evbuffer_cb_entry {
	LIST_ENTRY(evbuffer_cb_entry) link;
	evbuffer_cb_func fn;
	evbuffer_cb lengths_fn; /* The 1.4 kind, in place of `fn`. */
	void *arg;
	bool enabled;
	bool removed; /* It stays in the list until no delivery is walking that. */
};

struct deferral {
	struct et_deferred deferred;
	struct event_base *base;
	int priority;
	bool queued;
	size_t added, deleted;
};

struct et_buffer_callbacks {
	LIST_HEAD(, evbuffer_cb_entry) entries;
	bool delivering;
	bool any_removed;
	struct deferral *deferral;
};

static void
pin_owner(struct evbuffer *buf)
{
	if (buf->owner != NULL)
		buf->owner->pin(buf);
}

static void
unpin_owner(struct evbuffer *buf)
{
	if (buf->owner != NULL)
		buf->owner->unpin(buf);
}

void
et_buffer_run_cleanups(struct evbuffer *buf)
{
	struct et_chain *oldest = NULL;
	while (buf->retired != NULL) {
		struct et_chain *chain = buf->retired;
		buf->retired = chain->next;
		chain->next = oldest;
		oldest = chain;
	}
	buf->flags &= ~ET_BUFFER_HAS_RETIRED;
	et_chain_release_all(oldest);
}

static void
free_entry(struct evbuffer *buf, struct evbuffer_cb_entry *entry)
{
	LIST_REMOVE(entry, link);
	et_free(entry);
	et_buffer_set(buf, ET_BUFFER_HAS_CALLBACKS, !LIST_EMPTY(&buf->callbacks->entries));
}

static void
remove_entry(struct evbuffer *buf, struct evbuffer_cb_entry *entry)
{
	if (!buf->callbacks->delivering)
		free_entry(buf, entry);
	else
		entry->removed = buf->callbacks->any_removed = true;
}

static ET_NOINLINE void
free_removed_entries(struct evbuffer *buf)
{
	struct evbuffer_cb_entry *entry, *next;
	LIST_FOREACH_SAFE(entry, &buf->callbacks->entries, link, next)
		if (entry->removed)
			free_entry(buf, entry);
	buf->callbacks->any_removed = false;
}

static ET_NOINLINE void
call_either_kind(struct evbuffer *buf, const struct evbuffer_cb_entry *entry,
                 const struct evbuffer_cb_info *info)
{
	size_t before = info->orig_size, after = before + info->n_added - info->n_deleted;
	if (entry->fn != NULL)
		ET_CALL_PROGRAM(entry->fn, -1, entry->fn(buf, info, entry->arg));
	else if (entry->lengths_fn != NULL)
		ET_CALL_PROGRAM(entry->lengths_fn, -1,
		                entry->lengths_fn(buf, before, after, entry->arg));
}

/* Calls each callback, until one sets any of `stop_flags`. */
static inline void
deliver(struct evbuffer *buf, struct evbuffer_cb_info info, unsigned stop_flags)
{
	struct et_buffer_callbacks *callbacks = buf->callbacks;
	struct evbuffer_cb_entry *entry;
	bool nested = callbacks->delivering;
	callbacks->delivering = true;
	LIST_FOREACH(entry, &callbacks->entries, link) {
		if (et_unlikely(!entry->enabled || entry->removed || et_buffer_is(buf, stop_flags)))
			continue;
		if (et_likely(entry->fn != NULL && !et_hooks.naming_callbacks))
			entry->fn(buf, &info, entry->arg);
		else
			call_either_kind(buf, entry, &info);
	}
	if (nested)
		return;
	callbacks->delivering = false;
	if (et_unlikely(callbacks->any_removed))
		free_removed_entries(buf);
}

static void
deliver_deferred(void *arg, bool abandoned)
{
	struct evbuffer *buf = arg;
	et_lock(buf->lock); /* The queue's reference becomes this call's. */
	struct deferral *deferral = buf->callbacks->deferral;
	struct evbuffer_cb_info info = { buf->length + deferral->deleted - deferral->added,
		                         deferral->added, deferral->deleted };
	deferral->added = deferral->deleted = 0;
	deferral->queued = false;
	if (!abandoned)
		deliver(buf, info, 0);
	unpin_owner(buf);
	et_buffer_leave(buf);
}

static ET_NOINLINE void
defer(struct evbuffer *buf, struct deferral *deferral, size_t added, size_t deleted)
{
	deferral->added += added;
	deferral->deleted += deleted;
	if (deferral->queued)
		return;
	deferral->queued = true;
	buf->references++;
	pin_owner(buf);
	et_defer_init(&deferral->deferred, deferral->priority, deliver_deferred, buf);
	et_defer(deferral->base, &deferral->deferred);
}

void
et_buffer_report_to_program(struct evbuffer *buf, size_t before, size_t added, size_t deleted)
{
	pin_owner(buf);
	if (et_unlikely(buf->retired != NULL))
		et_buffer_run_cleanups(buf);
	if (et_likely(et_buffer_is(buf, ET_BUFFER_HAS_CALLBACKS))) {
		if (et_unlikely(buf->callbacks->deferral != NULL))
			defer(buf, buf->callbacks->deferral, added, deleted);
		else
			deliver(buf, (struct evbuffer_cb_info){ before, added, deleted },
			        ET_BUFFER_FREED);
	}
	et_buffer_report_to_owner(buf, added, deleted);
	unpin_owner(buf);
}

static void
remove_entries_from(struct evbuffer *buf, struct evbuffer_cb_entry *entry)
{
	while (entry != NULL) {
		struct evbuffer_cb_entry *next = LIST_NEXT(entry, link);
		remove_entry(buf, entry);
		entry = next;
	}
}

static struct evbuffer_cb_entry *
newest_entry(const struct evbuffer *buf)
{
	return buf->callbacks != NULL ? LIST_FIRST(&buf->callbacks->entries) : NULL;
}

void
et_buffer_free_callbacks(struct evbuffer *buf)
{
	remove_entries_from(buf, newest_entry(buf));
	et_free(buf->callbacks->deferral);
	et_free(buf->callbacks);
	buf->callbacks = NULL;
}

static bool
make_callbacks(struct evbuffer *buf)
{
	if (buf->callbacks == NULL && (buf->callbacks = et_malloc(sizeof *buf->callbacks)) != NULL)
		*buf->callbacks = (struct et_buffer_callbacks){ 0 };
	return buf->callbacks != NULL;
}

static struct evbuffer_cb_entry *
add_entry(struct evbuffer *buf, evbuffer_cb_func fn, evbuffer_cb lengths_fn, void *arg)
{
	struct evbuffer_cb_entry *entry = make_callbacks(buf) ? et_malloc(sizeof *entry) : NULL;
	if (entry == NULL)
		return NULL;
	*entry = (struct evbuffer_cb_entry){
		.fn = fn, .lengths_fn = lengths_fn, .arg = arg, .enabled = true
	};
	LIST_INSERT_HEAD(&buf->callbacks->entries, entry, link);
	buf->flags |= ET_BUFFER_HAS_CALLBACKS;
	return entry;
}

struct evbuffer_cb_entry *
evbuffer_add_cb(struct evbuffer *buffer, evbuffer_cb_func cb, void *cbarg)
{
	et_lock(buffer->lock);
	struct evbuffer_cb_entry *entry = add_entry(buffer, cb, NULL, cbarg);
	et_unlock(buffer->lock);
	return entry;
}

int
evbuffer_setcb(struct evbuffer *buffer, evbuffer_cb cb, void *cbarg)
{
	et_lock(buffer->lock);
	struct evbuffer_cb_entry *replaced = newest_entry(buffer);
	bool done = cb == NULL || add_entry(buffer, NULL, cb, cbarg) != NULL;
	if (done)
		remove_entries_from(buffer, replaced);
	et_unlock(buffer->lock);
	return done ? 0 : -1;
}

int
evbuffer_remove_cb_entry(struct evbuffer *buffer, struct evbuffer_cb_entry *ent)
{
	et_lock(buffer->lock);
	remove_entry(buffer, ent);
	et_unlock(buffer->lock);
	return 0;
}

int
evbuffer_remove_cb(struct evbuffer *buffer, evbuffer_cb_func cb, void *cbarg)
{
	et_lock(buffer->lock);
	struct evbuffer_cb_entry *entry = newest_entry(buffer);
	while (entry != NULL && (entry->removed || entry->fn != cb || entry->arg != cbarg))
		entry = LIST_NEXT(entry, link);
	int result = entry != NULL ? 0 : -1;
	if (entry != NULL)
		remove_entry(buffer, entry);
	et_unlock(buffer->lock);
	return result;
}

static int
switch_entry(struct evbuffer *buf, struct evbuffer_cb_entry *entry, ev_uint32_t flags, bool on)
{
	et_lock(buf->lock);
	if (flags & EVBUFFER_CB_ENABLED)
		entry->enabled = on;
	et_unlock(buf->lock);
	return 0;
}

int
evbuffer_cb_set_flags(struct evbuffer *buffer, struct evbuffer_cb_entry *cb, ev_uint32_t flags)
{
	return switch_entry(buffer, cb, flags, true);
}

int
evbuffer_cb_clear_flags(struct evbuffer *buffer, struct evbuffer_cb_entry *cb, ev_uint32_t flags)
{
	return switch_entry(buffer, cb, flags, false);
}

static int
defer_callbacks_locked(struct evbuffer *buf, struct event_base *base)
{
	if (base == NULL)
		return -EINVAL;
	if (!make_callbacks(buf))
		return -ENOMEM;
	struct deferral **deferral = &buf->callbacks->deferral;
	if (*deferral == NULL && (*deferral = et_calloc(1, sizeof **deferral)) == NULL)
		return -ENOMEM;
	(*deferral)->base = base;
	(*deferral)->priority = et_default_priority(base);
	return 0;
}

int
evbuffer_defer_callbacks(struct evbuffer *buffer, struct event_base *base)
{
	et_buffer_enter(buffer);
	return et_buffer_leave_with(buffer,
	                            defer_callbacks_locked(buffer, et_base_or_current(base)));
}
