#include "peer.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/event.h>

#include "support/sockets.h"
#include "support/test.h"

enum { NOISE_PERIOD = 65521 };

void
tally_add(struct tally *tally, const void *bytes, size_t length)
{
	const unsigned char *next = bytes;
	uint32_t hash = tally->hash;
	for (size_t i = 0; i < length; i++)
		hash = hash * 33 + next[i];
	*tally = (struct tally){ tally->bytes + length, hash };
}

const char *
noise_from(size_t offset)
{
	static char noise[NOISE_PERIOD + LARGEST_MESSAGE];
	if (noise[0] == 0) {
		uint64_t dice = 1;
		for (int i = 0; i < NOISE_PERIOD; i++)
			noise[i] = (char)(1 + random_below(&dice, 255));
		memcpy(noise + NOISE_PERIOD, noise, LARGEST_MESSAGE);
	}
	return noise + offset % NOISE_PERIOD;
}

int
peer_open_socket(struct peer *peer)
{
	int fds[2];
	socket_pair(fds);
	*peer = (struct peer){ .fd = fds[0], .far_fd = fds[1] };
	/* Linux doubles it, and by default allows no more. */
	for (int i = 0; i < 2; i++)
		setsockopt(fds[i], SOL_SOCKET, SO_SNDBUF, &(int){ 212992 }, sizeof(int));
	return fds[1];
}

static void
on_pair_event(struct bufferevent *pair, short what, void *peer)
{
	((struct peer *)peer)->saw_end |= (what & BEV_EVENT_EOF) != 0;
}

struct bufferevent *
peer_open_pair(struct peer *peer, struct event_base *base, int options)
{
	struct bufferevent *ends[2];
	ck_assert_int_eq(bufferevent_pair_new(base, options, ends), 0);
	*peer = (struct peer){ .fd = -1, .far_fd = -1, .pair = ends[0] };
	bufferevent_setcb(peer->pair, NULL, NULL, on_pair_event, peer);
	bufferevent_enable(peer->pair, EV_READ | EV_WRITE);
	return ends[1];
}

void
peer_send_raw(struct peer *peer, const void *bytes, size_t length)
{
	if (peer->state == PEER_CLOSED || peer->has_ended)
		return;
	if (peer->pair != NULL) {
		bufferevent_write(peer->pair, bytes, length);
		return;
	}
	/* It fails if the other end has gone, but must not be cut short. */
	ssize_t sent = send(peer->fd, bytes, length, MSG_NOSIGNAL);
	if (sent >= 0 && (size_t)sent != length)
		ck_abort_msg("the peer's socket is full");
}

void
peer_send(struct peer *peer, size_t length)
{
	const char *bytes = noise_from(peer->sent);
	peer->sent += length;
	(peer->codec ? peer->codec->send : peer_send_raw)(peer, bytes, length);
}

static ssize_t
receive_raw(struct peer *peer, char *bytes, size_t room)
{
	if (peer->pair != NULL)
		return (ssize_t)bufferevent_read(peer->pair, bytes, room);
	ssize_t length = recv(peer->fd, bytes, room, 0);
	peer->saw_end |= length == 0 || (length < 0 && errno == ECONNRESET);
	return length;
}

void
peer_receive(struct peer *peer)
{
	static char bytes[1 << 16];
	ssize_t length;
	while (peer->state == PEER_READING &&
	       (length = receive_raw(peer, bytes, sizeof bytes)) > 0) {
		if (peer->codec != NULL)
			peer->codec->receive(peer, bytes, length);
		else
			tally_add(&peer->received, bytes, length);
	}
}

void
peer_stall(struct peer *peer)
{
	peer_receive(peer);
	peer->state = PEER_STALLED;
	if (peer->pair != NULL) {
		bufferevent_disable(peer->pair, EV_READ);
		return;
	}
	for (ssize_t sent;
	     (sent = send(peer->far_fd, noise_from(0), LARGEST_MESSAGE, MSG_NOSIGNAL)) > 0;)
		peer->filler += sent;
}

void
peer_resume(struct peer *peer)
{
	static char filler[1 << 16];
	peer->state = PEER_READING;
	if (peer->pair != NULL)
		bufferevent_enable(peer->pair, EV_READ);
	while (peer->filler > 0) {
		ssize_t length =
			recv(peer->fd, filler,
		             peer->filler < sizeof filler ? peer->filler : sizeof filler, 0);
		ck_assert_int_gt(length, 0);
		peer->filler -= length;
	}
	peer_receive(peer);
}

void
peer_half_close(struct peer *peer)
{
	if (peer->codec != NULL)
		peer->codec->end(peer);
	peer->has_ended = true;
	if (peer->ends_codec_only)
		return;
	if (peer->pair != NULL)
		bufferevent_flush(peer->pair, EV_WRITE, BEV_FINISHED);
	else
		shutdown(peer->fd, SHUT_WR);
}

void
peer_close(struct peer *peer)
{
	if (peer->state == PEER_CLOSED)
		return;
	peer->state = PEER_CLOSED;
	if (peer->codec != NULL)
		peer->codec->free(peer);
	if (peer->pair != NULL)
		bufferevent_free(peer->pair);
	else
		close(peer->fd);
}
