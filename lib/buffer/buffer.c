/* A buffer's life, lock and settings. */
#include "buffer/change.h"
#include "buffer/queue.h"

struct evbuffer *
evbuffer_new(void)
{
	struct evbuffer *buf = et_cache_take(ET_FREE_LIST_BUFFERS, sizeof *buf);
	if (buf != NULL)
		et_buffer_init(buf, NULL, NULL);
	return buf;
}

void
et_buffer_release(struct evbuffer *buf)
{
	buf->flags = 0;
	buf->owner = NULL;
	buf->references = 1; /* A cleanup may still use the buffer, and even add to it. */
	while (buf->length > 0 || buf->retired != NULL) {
		et_queue_drain(buf, NULL, buf->length);
		if (buf->retired != NULL)
			et_buffer_run_cleanups(buf);
	}
	et_queue_drop_spare(buf);
	if (buf->callbacks != NULL)
		et_buffer_free_callbacks(buf);
	if (buf->lock != NULL)
		et_lock_free(buf->lock);
}

void
et_buffer_unlock_and_destroy(struct evbuffer *buf)
{
	et_unlock(buf->lock);
	et_buffer_release(buf);
	et_cache_give(ET_FREE_LIST_BUFFERS, buf, sizeof *buf);
}

void
evbuffer_free(struct evbuffer *buf)
{
	if (buf == NULL)
		return;
	et_lock(buf->lock);
	buf->flags |= ET_BUFFER_FREED;
	et_buffer_leave(buf);
}

/* A program that locks both buffers of a stream must not see the second call fail. */
static bool
accept_unasked_lock(struct evbuffer *buf, const void *handle)
{
	et_lock(buf->lock);
	bool accepted = et_buffer_is(buf, ET_BUFFER_LOCK_UNASKED) &&
	                (handle == NULL || handle == buf->lock->handle);
	et_buffer_set(buf, ET_BUFFER_LOCK_UNASKED, false);
	et_unlock(buf->lock);
	return accepted;
}

int
evbuffer_enable_locking(struct evbuffer *buf, void *lock)
{
	if (buf->lock != NULL)
		return accept_unasked_lock(buf, lock) ? 0 : -1;
	buf->lock = lock != NULL ? et_lock_borrow(lock) : et_lock_new(ET_LOCK_RECURSIVE);
	if (buf->lock == NULL)
		return -1;
	if (buf->owner != NULL)
		buf->owner->got_lock(buf);
	return 0;
}

void
evbuffer_lock(struct evbuffer *buf)
{
	et_lock(buf->lock);
}

void
evbuffer_unlock(struct evbuffer *buf)
{
	et_unlock(buf->lock);
}

static int
switch_flags(struct evbuffer *buf, unsigned flags, bool on)
{
	et_lock(buf->lock);
	et_buffer_set(buf, flags, on);
	et_unlock(buf->lock);
	return 0;
}

static unsigned
from_public(ev_uint64_t flags)
{
	return flags & EVBUFFER_FLAG_DRAINS_TO_FD ? ET_BUFFER_DRAINS_TO_FD : 0;
}

int
evbuffer_set_flags(struct evbuffer *buf, ev_uint64_t flags)
{
	return switch_flags(buf, from_public(flags), true);
}

int
evbuffer_clear_flags(struct evbuffer *buf, ev_uint64_t flags)
{
	return switch_flags(buf, from_public(flags), false);
}

int
evbuffer_freeze(struct evbuffer *buf, int at_front)
{
	return switch_flags(buf, at_front ? ET_BUFFER_FRONT_FROZEN : ET_BUFFER_END_FROZEN, true);
}

int
evbuffer_unfreeze(struct evbuffer *buf, int at_front)
{
	return switch_flags(buf, at_front ? ET_BUFFER_FRONT_FROZEN : ET_BUFFER_END_FROZEN, false);
}

size_t
evbuffer_get_length(const struct evbuffer *buf)
{
	et_lock(buf->lock);
	size_t length = buf->length;
	et_unlock(buf->lock);
	return length;
}

size_t
evbuffer_get_contiguous_space(const struct evbuffer *buf)
{
	et_lock(buf->lock);
	size_t length = buf->first != NULL ? et_chain_len(buf->first) : 0;
	et_unlock(buf->lock);
	return length;
}
