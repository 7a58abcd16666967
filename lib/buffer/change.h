/* The steps of every public call that changes a buffer:
 *
 *   enter (lock, take a reference) --> work --> report --> leave (drop it, unlock)
 *
 * Work never calls the program. Cleanups and callbacks run from the report, when the buffer is
 * consistent again, so they may do anything to it. If one frees the buffer, that takes effect on
 * leaving. A buffer with no lock and nobody to report to has a fast path, which does only the work.
 */
#ifndef ET_BUFFER_CHANGE_H
#define ET_BUFFER_CHANGE_H

#include "buffer/buffer.h"
#include "buffer/chain.h"
#include "sys/assert.h"
#include "sys/error.h"

/* The flags that give a report something to do. */
enum {
	ET_BUFFER_CALLS_PROGRAM = ET_BUFFER_HAS_CALLBACKS | ET_BUFFER_HAS_RETIRED,
	ET_BUFFER_REPORTS_ADDS = ET_BUFFER_CALLS_PROGRAM | ET_BUFFER_TELL_ADDS,
	ET_BUFFER_REPORTS_DRAINS = ET_BUFFER_CALLS_PROGRAM | ET_BUFFER_TELL_DRAINS,
};

/* Whether there is no lock, and none of `flags` is set. */
static inline bool
et_buffer_has_fast_path(const struct evbuffer *buf, unsigned flags)
{
	return et_likely(buf->lock == NULL && !et_buffer_is(buf, flags));
}

static inline void
et_buffer_enter(struct evbuffer *buf)
{
	et_lock(buf->lock);
	buf->references++;
}

void et_buffer_unlock_and_destroy(struct evbuffer *buf);

/* Those of buffer.h's invariants that need no walk along the chains. */
static inline void
et_buffer_assert_consistent(const struct evbuffer *buf)
{
	et_assert((buf->length == 0) == (buf->first == NULL));
	et_assert((buf->length == 0) == (buf->last == NULL));
	et_assert(buf->first == NULL ||
	          (et_chain_len(buf->first) > 0 && et_chain_len(buf->last) > 0));
	et_assert(buf->last == NULL || buf->last->next == NULL);
	et_assert(buf->spare == NULL || et_chain_len(buf->spare) == 0);
	et_assert(buf->scanned.pos <= buf->length);
}

static inline void
et_buffer_leave(struct evbuffer *buf)
{
	et_buffer_assert_consistent(buf);
	if (et_unlikely(--buf->references == 0))
		et_buffer_unlock_and_destroy(buf);
	else
		et_unlock(buf->lock);
}

/* Leaves, and turns a worker's -errno into -1. */
static inline ssize_t
et_buffer_leave_with(struct evbuffer *buf, ssize_t result)
{
	et_buffer_leave(buf);
	return et_public_result(result);
}

/* Takes the locks in address order, so that two such calls cannot deadlock. */
static inline void
et_buffer_enter_both(struct evbuffer *one, struct evbuffer *other)
{
	bool in_order = (uintptr_t)one->lock <= (uintptr_t)other->lock;
	et_lock(in_order ? one->lock : other->lock);
	et_lock(in_order ? other->lock : one->lock);
	one->references++;
	other->references++;
}

/* 0 if `len` more bytes may be appended, or -errno. */
static inline int
et_buffer_check_append(const struct evbuffer *buf, size_t len)
{
	if (et_unlikely(et_buffer_is(buf, ET_BUFFER_END_FROZEN)))
		return -EPERM;
	return et_unlikely(len > EV_SSIZE_MAX - buf->length) ? -EOVERFLOW : 0;
}

void et_buffer_run_cleanups(struct evbuffer *buf);
void et_buffer_report_to_program(struct evbuffer *buf, size_t before, size_t added, size_t deleted);
void et_buffer_free_callbacks(struct evbuffer *buf);

static inline void
et_buffer_report_to_owner(struct evbuffer *buf, size_t added, size_t deleted)
{
	if (et_buffer_is(buf, added > 0 ? ET_BUFFER_TELL_ADDS : ET_BUFFER_TELL_DRAINS))
		buf->owner->changed(buf, added, deleted);
}

/* Reports a change to a buffer that held `before` bytes. One of the other counts is 0. */
static inline void
et_buffer_report(struct evbuffer *buf, size_t before, size_t added, size_t deleted)
{
	if (added == 0 && deleted == 0)
		return;
	if (et_unlikely(et_buffer_is(buf, ET_BUFFER_CALLS_PROGRAM)))
		et_buffer_report_to_program(buf, before, added, deleted);
	else
		et_buffer_report_to_owner(buf, added, deleted);
}

static inline void
et_buffer_report_added(struct evbuffer *buf, size_t len)
{
	et_buffer_report(buf, buf->length - len, len, 0);
}

static inline void
et_buffer_report_drained(struct evbuffer *buf, size_t len)
{
	et_buffer_report(buf, buf->length + len, 0, len);
}

#endif
