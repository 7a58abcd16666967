/* The stream's side of a wire. */
#ifndef ET_STREAM_TLS_WIRE_H
#define ET_STREAM_TLS_WIRE_H

#include <stdatomic.h>

#include "stream/stream.h"
#include "stream/tls/engine.h"

struct et_tls_wire {
	struct et_stream *stream; /* NULL once it has retired. */
	evutil_socket_t fd;
	atomic_uint holders;
	uint8_t plugs;             /* With none, the library does its own I/O. */
	bool in_engine;            /* The call comes from the stream, not from the program. */
	bool reads_ahead;          /* Of what the engine asks for. */
	bool shows_eof;            /* When the input runs out. */
	uint32_t written;          /* By engine calls, since the stream last set it to 0. */
	struct evbuffer *in, *out; /* Those of the stream below, or these: */
	struct evbuffer own_in, own_out;

	/* Tries to add to an empty `in`, for an engine that wants this much. NULL for a filter. */
	void (*fetch)(struct et_stream *stream, size_t wanted);
};

/* Over `below`, or if that is NULL over `fd`. The caller holds it. NULL if memory ran out. */
struct et_tls_wire *et_tls_wire_new(evutil_socket_t fd, struct bufferevent *below);

void et_tls_wire_let_go(struct et_tls_wire *wire);

/* Drops all that waits in `buf`, frozen or not. */
void et_tls_wire_discard(struct evbuffer *buf);

#endif
