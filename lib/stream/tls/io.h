/* The stream's side of an et_tls_io. engine.h has the engine's side. */
#ifndef ET_STREAM_TLS_IO_H
#define ET_STREAM_TLS_IO_H

#include <stdatomic.h>

#include "stream/stream.h"
#include "stream/tls/engine.h"

struct et_tls_io {
	struct et_stream *stream; /* NULL once it has been freed. */
	evutil_socket_t fd;
	atomic_uint references;
	uint8_t library_references; /* With none, the library does its own I/O. */
	bool in_engine_call;        /* The library was called by the stream, not by the program. */
	bool shows_eof;             /* An empty `in` reads as the end, not as -EAGAIN. */
	uint32_t written;           /* By the engine, since the stream last set this to 0. */

	/* A filter's are the buffers of the stream below. A socket's point to the next two. */
	struct evbuffer *in, *out;
	struct evbuffer received, unsent;

	/* Tries to add to an empty `in`, for an engine that wants this much. NULL for a filter. */
	void (*refill)(struct et_stream *stream, size_t wanted);
};

/* On `below`, or if that is NULL on `fd`, with one reference. NULL if memory ran out. */
struct et_tls_io *et_tls_io_new(evutil_socket_t fd, struct bufferevent *below);

void et_tls_io_unref(struct et_tls_io *io);

/* Empties `buf`, frozen or not. */
void et_tls_io_discard(struct evbuffer *buf);

#endif
