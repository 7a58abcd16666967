/* The carrier for streams on a descriptor: readiness, early writes, transfers and connecting. */
#ifndef ET_STREAM_SOCKET_DESCRIPTOR_H
#define ET_STREAM_SOCKET_DESCRIPTOR_H

#include "stream/stream.h"

static inline evutil_socket_t
et_descriptor_fd(const struct et_stream *stream)
{
	return stream->bev.ev_read.ev_fd;
}

/* Enters the stream that `bev` rides on through all its layers, which may be itself. */
static inline struct et_stream *
et_stream_enter_bottom(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_of(bev);
	while (stream->below != NULL)
		stream = stream->below;
	return et_stream_enter(stream);
}

/* Puts the events of a new stream on `fd`, which may be -1. Needs no enter. */
void et_descriptor_init(struct et_stream *stream, evutil_socket_t fd);

/* For the transport's table. */
int et_descriptor_watch(struct et_stream *stream, enum et_direction direction,
                        enum et_watch change);
int et_descriptor_finish(struct et_stream *stream);
void et_descriptor_destroy(struct et_stream *stream);

/* Moves to `fd` and starts what is enabled; with -1 nothing starts. 0 or -1. */
int et_descriptor_attach(struct et_stream *stream, evutil_socket_t fd);

/* Moves to no descriptor, and closes the old one. */
void et_descriptor_close(struct et_stream *stream);

void et_descriptor_learn_kind(struct et_stream *stream);

/* Whether it is a TCP, MPTCP or Unix stream socket. Only these get early and uncapped writes: on
 * others the size of a write matters, or the call could block or fail for coming too soon. */
static inline bool
et_descriptor_is_stream(struct et_stream *stream)
{
	if (et_unlikely(stream->descriptor.kind == ET_FD_UNKNOWN))
		et_descriptor_learn_kind(stream);
	return stream->descriptor.kind == ET_FD_STREAM;
}

/* One read of up to `limit` bytes into `buf`, or one write from it, within the allowance, and
 * charged. `buf` need not be the stream's own. They give the count, 0 for the end of the stream,
 * -EAGAIN if there is nothing to do but wait, or another -errno. What a message has beyond the
 * limit is kept for the next reads. */
ssize_t et_descriptor_read(struct et_stream *stream, struct evbuffer *buf, size_t limit);
ssize_t et_descriptor_write(struct et_stream *stream, struct evbuffer *buf);

/* Discards the rest of such a message. */
void et_descriptor_drop_message(struct et_stream *stream);

/* Books a read for the next turn if input waits that the kernel does not know of; else takes the
 * booking back. The stream is watching for input. */
void et_descriptor_check_leftover(struct et_stream *stream);

/* Reading was armed just now, so it goes ahead of a write that waits. */
static inline void
et_descriptor_let_read_lead(struct et_stream *stream)
{
	if (stream->flow[ET_WRITE].watching && stream->bev.be_ops->on_descriptor)
		et_event_hold_write(&stream->bev.ev_write, ET_FOLLOWS_READ);
}

/* A write that calls the program, or may leave some for the next turn, must not go before the poll:
 * input that is waiting would not be served between this write and the next. */
static inline void
et_descriptor_hide_early_write(struct et_stream *stream)
{
	if (stream->descriptor.will_try &&
	    (stream->bev.writecb != NULL || stream->flow[ET_WRITE].cap != 0 ||
	     stream->rate_limit != NULL || stream->options & BEV_OPT_DEFER_CALLBACKS))
		et_event_hold_write(&stream->bev.ev_write, ET_AFTER_POLL);
}

/* In place of a write that a batch has made already, with the same results. */
ssize_t et_descriptor_take_sent_ahead(struct et_stream *stream);

/* connect.c */

/* A non-blocking stream socket, with more SOCK_ `flags`. -1 with errno on failure. */
evutil_socket_t et_stream_socket_new(int family, int flags);

/* The connecting socket is ready. True if it is now connected. */
bool et_connect_finish(struct et_stream *stream);

/* A timeout has run out while connecting. True if another address is now being tried. */
bool et_connect_try_next(struct et_stream *stream);

/* The stream has just got a lock, which a lookup in progress needs too. */
void et_connect_share_lock(struct et_stream *stream);

/* Forgets any lookup or connect in progress, and reports nothing. */
void et_connect_cancel(struct et_stream *stream);

#endif
