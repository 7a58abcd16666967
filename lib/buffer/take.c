/* Draining, copying out and peeking. */
#include <limits.h>

#include "buffer/change.h"
#include "buffer/cursor.h"
#include "buffer/segment.h"

/* The flags that keep a drain off its fast path. */
enum { SLOWS_A_DRAIN = ET_BUFFER_FRONT_FROZEN | ET_BUFFER_REPORTS_DRAINS };

/* Drains up to `len` bytes, through `out` unless that is NULL. The count or -1. */
static inline ET_ALWAYS_INLINE ssize_t
take_slowly(struct evbuffer *buf, void *out, size_t len)
{
	et_buffer_enter(buf);
	len = ET_MIN(len, buf->length);
	int err = len > 0 && et_buffer_is(buf, ET_BUFFER_FRONT_FROZEN) ? -EPERM : 0;
	if (err == 0 && out != NULL &&
	    et_unlikely(et_buffer_is(buf, ET_BUFFER_MAY_HAVE_UNLOADED))) {
		err = et_cursor_copy(et_cursor_at_chain(buf->first, 0), out, len);
		out = NULL;
	}
	if (err != 0)
		return et_buffer_leave_with(buf, err);
	if (out == NULL && et_queue_first_exceeds(buf, len))
		et_queue_drain_in_first(buf, len);
	else
		et_queue_drain(buf, out, len);
	et_buffer_report_drained(buf, len);
	et_buffer_leave(buf);
	return len;
}

static ET_NOINLINE int
drain_slowly(struct evbuffer *buf, size_t len)
{
	return take_slowly(buf, NULL, len) < 0 ? -1 : 0;
}

/* Whether draining it all only frees one chain, as after most small messages. */
static inline bool
is_one_private_chain(const struct evbuffer *buf)
{
	return buf->first != NULL && buf->first == buf->last && buf->spare == NULL &&
	       et_chain_is_private(buf->first);
}

static ET_NOINLINE int
drain_only_chain(struct evbuffer *buf)
{
	struct et_chain *only = buf->first;
	buf->first = buf->last = NULL;
	buf->length = buf->scanned.pos = 0;
	et_chain_free_own(only);
	return 0;
}

int
evbuffer_drain(struct evbuffer *buf, size_t len)
{
	if (!et_buffer_has_fast_path(buf, SLOWS_A_DRAIN))
		return drain_slowly(buf, len);
	if (!et_queue_first_exceeds(buf, len))
		return is_one_private_chain(buf) ? drain_only_chain(buf) : drain_slowly(buf, len);
	et_queue_drain_in_first(buf, len);
	return 0;
}

static ET_NOINLINE int
remove_slowly(struct evbuffer *buf, void *out, size_t len)
{
	return take_slowly(buf, out, len);
}

int
evbuffer_remove(struct evbuffer *buf, void *data, size_t datlen)
{
	size_t len = ET_MIN(datlen, INT_MAX);
	if (!et_buffer_has_fast_path(buf, SLOWS_A_DRAIN | ET_BUFFER_MAY_HAVE_UNLOADED) ||
	    !et_queue_first_exceeds(buf, len))
		return remove_slowly(buf, data, len);
	const unsigned char *front = et_chain_data(buf->first);
	et_queue_drain_in_first(buf, len);
	et_copy(data, front, len);
	return len;
}

static ssize_t
copy_out_locked(struct evbuffer *buf, const struct evbuffer_ptr *start, void *out, size_t len)
{
	buf->flags |= ET_BUFFER_EXAMINED;
	struct et_cursor at;
	if (!et_cursor_from_ptr(&at, buf, start))
		return -EINVAL;
	len = ET_MIN(len, buf->length - at.pos);
	if (len == 0)
		return 0;
	int err = et_buffer_is(buf, ET_BUFFER_FRONT_FROZEN) ? -EPERM : et_cursor_copy(at, out, len);
	return err != 0 ? err : (ssize_t)len;
}

ev_ssize_t
evbuffer_copyout_from(struct evbuffer *buf, const struct evbuffer_ptr *pos, void *data_out,
                      size_t datlen)
{
	et_buffer_enter(buf);
	buf->flags |= ET_BUFFER_EXAMINED;
	return et_buffer_leave_with(buf, copy_out_locked(buf, pos, data_out, datlen));
}

ev_ssize_t
evbuffer_copyout(struct evbuffer *buf, void *data_out, size_t datlen)
{
	if (!et_buffer_has_fast_path(buf, ET_BUFFER_FRONT_FROZEN | ET_BUFFER_MAY_HAVE_UNLOADED) ||
	    buf->first == NULL || datlen > et_chain_len(buf->first))
		return evbuffer_copyout_from(buf, NULL, data_out, datlen);
	buf->flags |= ET_BUFFER_EXAMINED;
	et_copy(data_out, et_chain_data(buf->first), datlen);
	return datlen;
}

/* NULL with errno if a file cannot be brought in. */
static inline unsigned char *
address_to_show(const struct et_cursor *at)
{
	at->chain->shown = true;
	if (!et_chain_is_unloaded(at->chain))
		return et_cursor_data(at);
	unsigned char *contents = et_segment_chain_expose(at->chain);
	return contents != NULL ? contents + (at->index - at->chain->start) : NULL;
}

static inline ET_ALWAYS_INLINE int
show_extents(struct evbuffer *buf, ev_ssize_t len, const struct evbuffer_ptr *start,
             struct iovec *vectors, int max)
{
	buf->flags |= ET_BUFFER_EXAMINED;
	struct et_cursor at;
	if (!et_cursor_from_ptr(&at, buf, start))
		return 0;
	buf->scanned.pos = 0; /* The program may write through the vectors. */

	size_t end = len < 0 ? SIZE_MAX : at.pos + len;
	int most = len < 0 && max != 0 ? max : INT_MAX, count = 0;
	for (; at.chain != NULL && at.pos < end && count < most; count++) {
		size_t run = et_cursor_run(&at);
		if (count < max) {
			unsigned char *address = address_to_show(&at);
			if (address == NULL)
				return -errno;
			vectors[count] = (struct iovec){ address, run };
		}
		at = et_cursor_at_chain(at.chain->next, at.pos + run);
	}
	return count;
}

static ET_NOINLINE int
peek_slowly(struct evbuffer *buf, ev_ssize_t len, const struct evbuffer_ptr *start,
            struct iovec *vectors, int max)
{
	et_buffer_enter(buf);
	return et_buffer_leave_with(buf, show_extents(buf, len, start, vectors, max));
}

static ET_NOINLINE int
peek_unlocked(struct evbuffer *buf, ev_ssize_t len, const struct evbuffer_ptr *start,
              struct iovec *vectors, int max)
{
	return show_extents(buf, len, start, vectors, max);
}

int
evbuffer_peek(struct evbuffer *buffer, ev_ssize_t len, struct evbuffer_ptr *start_at,
              struct evbuffer_iovec *vec_out, int n_vec)
{
	if (!et_buffer_has_fast_path(buffer, ET_BUFFER_MAY_HAVE_UNLOADED))
		return peek_slowly(buffer, len, start_at, vec_out, n_vec);
	struct et_chain *only = buffer->first;
	if (start_at != NULL || n_vec < 1 || len == 0 || only == NULL || only->next != NULL)
		return peek_unlocked(buffer, len, start_at, vec_out, n_vec);

	buffer->flags |= ET_BUFFER_EXAMINED;
	buffer->scanned.pos = 0;
	only->shown = true;
	*vec_out = (struct iovec){ et_chain_data(only), et_chain_len(only) };
	return 1;
}

const void *
et_buffer_bytes_at(const struct evbuffer *buf, size_t offset, size_t *len)
{
	et_assert(offset < buf->length);
	struct et_cursor at = et_cursor_at_chain(buf->first, 0);
	et_cursor_advance(&at, offset);
	*len = et_cursor_run(&at);
	return at.chain->kind != ET_CHAIN_FILE ? et_cursor_data(&at) : NULL;
}

int
evbuffer_ptr_set(struct evbuffer *buffer, struct evbuffer_ptr *ptr, size_t position,
                 enum evbuffer_ptr_how how)
{
	struct et_cursor at;
	et_lock(buffer->lock);
	bool inside = et_cursor_from_ptr(&at, buffer, how == EVBUFFER_PTR_ADD ? ptr : NULL) &&
	              position <= buffer->length - at.pos;
	if (inside)
		et_cursor_advance(&at, position);
	*ptr = inside ? et_cursor_to_ptr(at) : ET_NO_POSITION;
	et_unlock(buffer->lock);
	return inside ? 0 : -1;
}
