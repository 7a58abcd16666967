/* Moving chains from one buffer to another. */
#include <limits.h>

#include "buffer/change.h"
#include "buffer/cursor.h"

/* Call while `from` still holds the chains. */
static void
pass_on_unloaded(const struct evbuffer *from, struct evbuffer *to)
{
	if (et_unlikely(et_buffer_is(from, ET_BUFFER_MAY_HAVE_UNLOADED)))
		to->flags |= ET_BUFFER_MAY_HAVE_UNLOADED;
}

/* Appends the chains up to `last`, which hold `len` bytes. */
static inline void
move_chains(struct evbuffer *from, struct evbuffer *to, struct et_chain *last, size_t len)
{
	pass_on_unloaded(from, to);
	et_queue_link(to, from->first, last, len);
	from->first = last->next;
	last->next = NULL;
	et_queue_count_unlinked(from, len);
}

/* The front of a chain that is split by a move. */
struct prefix {
	size_t in_room;            /* This much is written, not yet committed, after the tail. */
	struct et_chain *overflow; /* The rest, if there is any. */
};

/* Copies the first `len` bytes of `split` to follow `tail`. 0, or -errno with nothing changed. */
static inline int
copy_prefix(struct prefix *prefix, struct et_chain *tail, struct et_chain *split, size_t len)
{
	if (split->for_sendfile) {
		*prefix = (struct prefix){ 0, et_segment_chain_prefix(split, len) };
		return prefix->overflow != NULL ? 0 : -ENOMEM;
	}
	size_t in_room = ET_MIN(len, et_chain_room(tail)), rest = len - in_room;
	struct et_cursor at = et_cursor_at_chain(split, 0);
	*prefix = (struct prefix){ in_room, NULL };
	int err = in_room > 0 ? et_cursor_copy(at, et_chain_tail(tail), in_room) : 0;
	if (err != 0 || rest == 0)
		return err;

	struct et_chain *overflow = et_chain_new_beside(tail, rest);
	if (overflow == NULL)
		return -ENOMEM;
	at.index += in_room;
	if ((err = et_cursor_copy(at, overflow->bytes, rest)) != 0) {
		et_chain_free_own(overflow);
		return err;
	}
	overflow->end = rest;
	prefix->overflow = overflow;
	return 0;
}

/* Moves fewer bytes than `from` holds. 0 or -errno. */
static int
move_part(struct evbuffer *from, struct evbuffer *to, size_t len)
{
	struct et_chain *last_whole = NULL, *split = from->first;
	size_t part = len;
	for (; et_chain_len(split) <= part; split = split->next) {
		part -= et_chain_len(split);
		last_whole = split;
	}
	struct et_chain *tail = last_whole != NULL ? last_whole : to->last;
	struct prefix prefix = { 0 };
	int err = part > 0 ? copy_prefix(&prefix, tail, split, part) : 0;
	if (err != 0)
		return err;

	if (last_whole != NULL)
		move_chains(from, to, last_whole, len - part);
	if (prefix.in_room > 0)
		et_queue_commit(to, tail, prefix.in_room);
	if (prefix.overflow != NULL) {
		if (split->for_sendfile)
			pass_on_unloaded(from, to);
		et_queue_link(to, prefix.overflow, prefix.overflow, part - prefix.in_room);
	}
	et_queue_drain_in_first(from, part);
	return 0;
}

/* The first buffer's callbacks may change the second before its own run. */
static inline void
report_move(struct evbuffer *from, struct evbuffer *to, size_t len)
{
	size_t before = to->length - len;
	et_buffer_report_drained(from, len);
	et_buffer_report(to, before, len, 0);
}

/* `len` is from 1 to the length of `from`. */
static inline ssize_t
move(struct evbuffer *from, struct evbuffer *to, size_t len)
{
	if (len > EV_SSIZE_MAX - to->length)
		return -EOVERFLOW;
	if (len == from->length) {
		move_chains(from, to, from->last, len);
		report_move(from, to, len);
		return len;
	}
	int err = move_part(from, to, len);
	if (err != 0)
		return err;
	size_t before = from->length + len;
	et_buffer_report_added(to,
	                       len); /* For part of a buffer, libevent tells the target first. */
	et_buffer_report(from, before, 0, len);
	return len;
}

ssize_t
et_buffer_move(struct evbuffer *from, struct evbuffer *to, size_t limit)
{
	size_t len = ET_MIN(limit, from->length);
	return len > 0 ? move(from, to, len) : 0;
}

static inline void
announce_move(struct evbuffer *from, struct evbuffer *to)
{
	if (to->owner != NULL && from->owner != NULL && from->owner->moving != NULL)
		from->owner->moving(from, to);
}

static ssize_t
move_slowly(struct evbuffer *from, struct evbuffer *to, size_t limit)
{
	if (from == to)
		return 0;
	et_buffer_enter_both(from, to);
	bool frozen = et_buffer_is(from, ET_BUFFER_FRONT_FROZEN) ||
	              et_buffer_is(to, ET_BUFFER_END_FROZEN);
	size_t len = ET_MIN(limit, from->length);
	if (limit == SIZE_MAX && len > 0 && !frozen)
		announce_move(from, to);
	ssize_t moved = len == 0 ? 0 : frozen ? -EPERM : move(from, to, len);
	et_buffer_leave(from);
	return et_buffer_leave_with(to, moved);
}

int
evbuffer_add_buffer(struct evbuffer *outbuf, struct evbuffer *inbuf)
{
	if (!et_buffer_has_fast_path(inbuf, ET_BUFFER_FRONT_FROZEN | ET_BUFFER_REPORTS_DRAINS) ||
	    !et_buffer_has_fast_path(outbuf, ET_BUFFER_END_FROZEN | ET_BUFFER_REPORTS_ADDS) ||
	    inbuf->length > EV_SSIZE_MAX - outbuf->length)
		return move_slowly(inbuf, outbuf, SIZE_MAX) < 0 ? -1 : 0;
	if (inbuf->length > 0 && inbuf != outbuf)
		move_chains(inbuf, outbuf, inbuf->last, inbuf->length);
	return 0;
}

int
evbuffer_remove_buffer(struct evbuffer *src, struct evbuffer *dst, size_t datlen)
{
	return move_slowly(src, dst, ET_MIN(datlen, INT_MAX));
}

static int
move_to_front_locked(struct evbuffer *from, struct evbuffer *to)
{
	size_t len = from->length;
	if (len == 0 || from == to)
		return 0;
	if (et_buffer_is(from, ET_BUFFER_FRONT_FROZEN) || et_buffer_is(to, ET_BUFFER_FRONT_FROZEN))
		return -EPERM;
	if (len > EV_SSIZE_MAX - to->length)
		return -EOVERFLOW;

	pass_on_unloaded(from, to);
	et_queue_link_front(to, from->first, from->last, len);
	from->first = NULL;
	et_queue_count_unlinked(from, len);
	report_move(from, to, len);
	return 0;
}

int
evbuffer_prepend_buffer(struct evbuffer *dst, struct evbuffer *src)
{
	et_buffer_enter_both(src, dst);
	int err = move_to_front_locked(src, dst);
	et_buffer_leave(src);
	return et_buffer_leave_with(dst, err);
}
