/* A bufferevent that does random things in its callbacks, and notes all that it can see. */
#ifndef TEST_API_TWIN_STREAM_H
#define TEST_API_TWIN_STREAM_H

#include "peer.h"
#include "program.h"

enum trait {
	ON_SOCKET = 1 << 0, /* Otherwise there is a pair at the bottom. */
	LAYERED = 1 << 1,   /* There is another bufferevent beneath it. */
	ENCRYPTED = 1 << 2,
};

struct stream {
	struct actor *actor;
	struct bufferevent *bev; /* NULL once it is freed. */
	unsigned traits;
	struct peer peer;
	struct event *helper;
	struct tally consumed;
	size_t written, most_input;
	int moves;
	/* libevent reads a second TLS record if it has begun to fill an extent of the input. */
	enum { ANY_RECORDS, RECORDS_INTO_EMPTY_INPUT, ONE_RECORD_IN_FLIGHT } records;
	bool handshaking, may_relay, peer_is_silent, heard_end;
};

/* Sets `traits`, opens the peer and returns the bufferevent. */
typedef struct bufferevent *open_fn(struct stream *stream, int options);

open_fn open_socket, open_pair, open_filter;

/* Makes libevent write as much at once as Eventail does, so that the steps must match. */
void lift_write_cap(struct bufferevent *socket);

/* Compares programs whose streams are of one kind. */
void compare_streams(open_fn *open, unsigned features, long programs);

#endif
