/* The carrier for streams on a descriptor: readiness, early writes, read sizes and connecting. */
#ifndef ET_STREAM_DESCRIPTOR_H
#define ET_STREAM_DESCRIPTOR_H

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
int et_descriptor_watch(struct et_stream *stream, enum et_way way, enum et_watch change);
int et_descriptor_finish(struct et_stream *stream);
void et_descriptor_destroy(struct et_stream *stream);

/* Moves to `fd` and starts what is enabled; with -1 nothing starts. 0 or -1. */
int et_descriptor_attach(struct et_stream *stream, evutil_socket_t fd);

/* Moves to no descriptor, and closes the old one. */
void et_descriptor_close(struct et_stream *stream);

/* One read into `buf`, or one write from it, sized by the traffic, `room` and the allowance, and
 * charged. `buf` need not be the stream's own. They give the count, 0 for the end of the stream,
 * -EAGAIN if there is nothing to do but wait, or another -errno. */
ssize_t et_descriptor_read(struct et_stream *stream, struct evbuffer *buf, size_t room);
ssize_t et_descriptor_write(struct et_stream *stream, struct evbuffer *buf);

/* In place of a write that a batch has made already, with the same results. */
ssize_t et_descriptor_take_sent_ahead(struct et_stream *stream);

/* connect.c */

/* The connecting socket is ready. True if it is now connected. */
bool et_connect_finish(struct et_stream *stream);

/* A timeout has run out while connecting. True if another address is now being tried. */
bool et_connect_try_next(struct et_stream *stream);

/* The stream has just got a lock, which a lookup in progress needs too. */
void et_connect_share_lock(struct et_stream *stream);

/* Forgets any lookup or connect in progress, and reports nothing. */
void et_connect_cancel(struct et_stream *stream);

#endif
