/* The far end of a stream. It never waits and runs only when the program calls it, so what it has
 * received at any step is exact. Its sockets are Unix ones, which deliver inside the sending call
 * whatever the load. */
#ifndef TEST_API_TWIN_PEER_H
#define TEST_API_TWIN_PEER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <event2/bufferevent.h>

enum { LARGEST_MESSAGE = 40000 };

/* How many bytes have passed, and a hash of them. */
struct tally {
	size_t bytes;
	uint32_t hash;
};

void tally_add(struct tally *tally, const void *bytes, size_t length);

/* At least LARGEST_MESSAGE bytes of a fixed stream of noise. */
const char *noise_from(size_t offset);

struct peer;

/* A protocol between the peer and its wire, such as TLS. */
struct codec {
	void (*send)(struct peer *, const void *bytes, size_t length);
	void (*receive)(struct peer *, const void *bytes, size_t length);
	void (*end)(struct peer *);
	void (*free)(struct peer *);
};

struct peer {
	enum { PEER_READING, PEER_STALLED, PEER_CLOSED } state;
	int fd, far_fd;           /* The two ends of a socket pair, or -1. */
	struct bufferevent *pair; /* Or its end of a bufferevent pair. */
	const struct codec *codec;
	void *session; /* The codec's. */
	struct tally received;
	size_t sent, filler;
	bool has_ended, saw_end;
	bool ends_codec_only; /* Its half-close leaves the socket or pair open. */
};

/* Each returns the other end. */
int peer_open_socket(struct peer *peer);
struct bufferevent *peer_open_pair(struct peer *peer, struct event_base *base, int options);

void peer_send(struct peer *peer, size_t length);

/* Takes all that has arrived, unless it is stalled. */
void peer_receive(struct peer *peer);

/* While it is stalled, the other end cannot write a byte. That end must still be open. */
void peer_stall(struct peer *peer);
void peer_resume(struct peer *peer);

void peer_half_close(struct peer *peer);
void peer_close(struct peer *peer);

/* For codecs */
void peer_send_raw(struct peer *peer, const void *bytes, size_t length);

#endif
