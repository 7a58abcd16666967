/* What a transport may ask of a descriptor, as its lower layer. */
#ifndef ET_STREAM_SOCKET_DESCRIPTOR_H
#define ET_STREAM_SOCKET_DESCRIPTOR_H

#include "stream/stream.h"

static inline evutil_socket_t
et_descriptor_fd(const struct et_stream *stream)
{
	return stream->bev.ev_read.ev_fd;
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

static inline enum et_socket_kind
et_descriptor_kind(struct et_stream *stream)
{
	if (et_unlikely(stream->descriptor.kind == ET_KIND_UNKNOWN))
		et_descriptor_learn_kind(stream);
	return stream->descriptor.kind;
}

/* Whether it is a TCP, MPTCP or Unix stream socket. Only these get early and uncapped writes: on
 * others the size of a write matters, or the call could block or fail for coming too soon. */
static inline bool
et_descriptor_is_stream(struct et_stream *stream)
{
	return et_descriptor_kind(stream) == ET_KIND_STREAM;
}

/* One read of up to `limit` bytes into `buf`, or one write from it, within the allowance, and
 * charged. `buf` need not be the stream's own. They give the count, 0 for the end of the stream,
 * -EAGAIN if there is nothing to do but wait, or another -errno. What a message has beyond the
 * limit is kept for the next reads. */
ssize_t et_descriptor_read(struct et_stream *stream, struct evbuffer *buf, size_t limit);
ssize_t et_descriptor_write(struct et_stream *stream, struct evbuffer *buf);

/* Whether bytes have been taken from the kernel that the next read will give. */
static inline bool
et_descriptor_has_read_ahead(const struct et_stream *stream)
{
	return stream->descriptor.message != NULL || stream->descriptor.received != NULL;
}

/* Whether the running write event was not prompted by the kernel, and so is no sign of room. */
static inline bool
et_descriptor_write_is_unpolled(const struct et_stream *stream)
{
	return stream->descriptor.write_state == ET_WRITE_TRYING;
}

/* connect.c */

/* A connect on the present descriptor has yet to finish. */
static inline bool
et_descriptor_awaits_connect(const struct et_stream *stream)
{
	return stream->descriptor.connect.state == ET_CONNECT_ATTEMPTING;
}

/* A connect by name is under way: its lookup, or an attempt. */
static inline bool
et_descriptor_connects_by_name(const struct et_stream *stream)
{
	return stream->descriptor.connect.connector != NULL;
}

static inline bool
et_descriptor_is_connecting(const struct et_stream *stream)
{
	return et_descriptor_awaits_connect(stream) || et_descriptor_connects_by_name(stream);
}

/* The connecting socket is ready. True if it is now connected. */
bool et_connect_finish(struct et_stream *stream);

/* A timeout has run out while connecting. True if another address is now being tried. */
bool et_connect_try_next(struct et_stream *stream);

/* The stream has just got a lock, which a lookup in progress needs too. */
void et_connect_share_lock(struct et_stream *stream);

/* Forgets any lookup or connect in progress, and reports nothing. */
void et_connect_cancel(struct et_stream *stream);

/* The program has asked for the descriptor, so no other attempt's may take its place. */
void et_connect_note_socket_is_known(struct et_stream *stream);

#endif
