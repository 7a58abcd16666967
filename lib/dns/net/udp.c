#include "dns/net/udp.h"

#include <string.h>

#include "sys/alloc.h"

enum {
	USUAL_OUTBOX_ROOM = 32 * 1024,
	MAX_OUTBOX = 1024 * 1024,
	MAX_EMPTY_READS = 32,
	PAUSE_US = 100 * 1000,
};

/* An item of the outbox. */
struct datagram {
	struct et_dns_peer to;
	size_t len;
	uint8_t bytes[];
};

void
et_dns_udp_init(struct et_dns_udp *udp, struct event_base *base, int fd, event_callback_fn ready,
                void *arg)
{
	*udp = (struct et_dns_udp){ 0 };
	et_dns_socket_init(&udp->socket, base, fd, ready, arg);
	event_assign(&udp->pause, base, -1, EV_PERSIST, ready, arg);
}

int
et_dns_udp_detach(struct et_dns_udp *udp)
{
	et_dns_forget_event(&udp->pause);
	int fd = et_dns_socket_detach(&udp->socket);
	et_free(udp->outbox.bytes);
	memset(&udp->outbox, 0, sizeof udp->outbox);
	udp->blocked = false;
	return fd;
}

static bool
is_paused(const struct et_dns_udp *udp)
{
	return udp->empty_reads > MAX_EMPTY_READS;
}

bool
et_dns_udp_listen(struct et_dns_udp *udp, bool on)
{
	if (on == udp->listening)
		return true;
	if (on && event_add(&udp->socket.readable, NULL) < 0)
		return false;
	if (!on)
		event_del_noblock(is_paused(udp) ? &udp->pause : &udp->socket.readable);
	udp->listening = on;
	udp->empty_reads = 0;
	return true;
}

/* A socket that was shut down, or has an error queue, is ready for ever with nothing to read. */
static void
note_read(struct et_dns_udp *udp, bool empty)
{
	if (!udp->listening)
		return;
	if (!empty && is_paused(udp)) {
		if (event_add(&udp->socket.readable, NULL) < 0)
			return;
		event_del(&udp->pause);
	}
	if (empty && udp->empty_reads == MAX_EMPTY_READS) {
		if (event_add(&udp->pause, &(struct timeval){ 0, PAUSE_US }) < 0)
			return;
		event_del(&udp->socket.readable);
	}
	udp->empty_reads = empty ? ET_MIN(udp->empty_reads, MAX_EMPTY_READS) + 1 : 0;
}

static ssize_t
receive_one(struct et_dns_udp *udp, uint8_t *bytes, size_t room, struct et_dns_peer *from)
{
	from->size = sizeof from->storage;
	from->own.family = AF_UNSPEC;
	if (!udp->has_many_addresses)
		return recvfrom(udp->socket.fd, bytes, room, MSG_DONTWAIT, &from->any, &from->size);

	struct et_dns_control control;
	struct msghdr message = {
		.msg_name = &from->any,
		.msg_namelen = from->size,
		.msg_iov = &(struct iovec){ bytes, room },
		.msg_iovlen = 1,
		.msg_control = control.bytes,
		.msg_controllen = sizeof control.bytes,
	};
	ssize_t len = recvmsg(udp->socket.fd, &message, MSG_DONTWAIT);
	from->size = message.msg_namelen;
	if (len >= 0)
		et_dns_read_own_address(&message, from);
	return len;
}

/* A callback's last read is usually empty, but the count starts again with each datagram. */
ssize_t
et_dns_udp_receive(struct et_dns_udp *udp, uint8_t *bytes, size_t room, struct et_dns_peer *from)
{
	ssize_t len = receive_one(udp, bytes, room, from);
	int err = errno;
	note_read(udp, len < 0 && err != ECONNREFUSED);
	return len < 0 ? -err : len;
}

static size_t
datagram_size(size_t len)
{
	const size_t alignment = _Alignof(struct datagram);
	return (sizeof(struct datagram) + len + alignment - 1) / alignment * alignment;
}

static struct datagram *
datagram_at(const struct et_dns_udp *udp, size_t offset)
{
	return (struct datagram *)(udp->outbox.bytes + offset);
}

static bool
make_room(struct et_dns_udp *udp, size_t size)
{
	size_t used = udp->outbox.end - udp->outbox.start;
	if (udp->outbox.room - udp->outbox.end >= size)
		return true;
	size_t room = ET_MAX(USUAL_OUTBOX_ROOM, 2 * (used + size));
	uint8_t *bytes = et_malloc(room);
	if (bytes == NULL)
		return false;
	if (used > 0)
		memcpy(bytes, datagram_at(udp, udp->outbox.start), used);
	et_free(udp->outbox.bytes);
	udp->outbox.bytes = bytes;
	udp->outbox.start = 0;
	udp->outbox.end = used;
	udp->outbox.room = room;
	return true;
}

/* Past the limit a datagram is lost, as it would be in any other queue on its way. */
static bool
enqueue(struct et_dns_udp *udp, const struct et_dns_peer *to, const uint8_t *bytes, size_t len)
{
	if (udp->outbox.end - udp->outbox.start >= MAX_OUTBOX)
		return true;
	if (!make_room(udp, datagram_size(len)))
		return false;
	struct datagram *datagram = datagram_at(udp, udp->outbox.end);
	datagram->to = *to;
	datagram->len = len;
	memcpy(datagram->bytes, bytes, len);
	udp->outbox.end += datagram_size(len);
	return true;
}

/* An address that cannot send, such as a multicast one, leaves the choice to the kernel. */
static bool
send_one(int fd, const struct et_dns_peer *to, const uint8_t *bytes, size_t len)
{
	const int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
	if (to->own.family != AF_UNSPEC) {
		bool sent = et_dns_send_from_own_address(fd, to, bytes, len, flags) >= 0;
		if (sent || et_dns_would_block(errno))
			return sent;
	}
	return sendto(fd, bytes, len, flags, to->size > 0 ? &to->any : NULL, to->size) >= 0;
}

void
et_dns_udp_flush(struct et_dns_udp *udp)
{
	udp->blocked = false;
	while (udp->outbox.start < udp->outbox.end) {
		const struct datagram *datagram = datagram_at(udp, udp->outbox.start);
		if (!send_one(udp->socket.fd, &datagram->to, datagram->bytes, datagram->len)) {
			udp->blocked = et_dns_would_block(errno) &&
			               event_add(&udp->socket.writable, NULL) == 0;
			if (udp->blocked)
				return;
			udp->send_error = errno;
		}
		udp->outbox.start += datagram_size(datagram->len);
	}
	udp->outbox.start = udp->outbox.end = 0;
	if (udp->outbox.room > USUAL_OUTBOX_ROOM) {
		et_free(udp->outbox.bytes);
		udp->outbox.bytes = NULL;
		udp->outbox.room = 0;
	}
}

int
et_dns_udp_send(struct et_dns_udp *udp, const struct et_dns_peer *to, const uint8_t *bytes,
                size_t len)
{
	if (udp->outbox.end == 0) {
		if (send_one(udp->socket.fd, to, bytes, len))
			return 0;
		if (!et_dns_would_block(errno)) {
			udp->send_error = errno;
			return 0;
		}
	}
	if (!enqueue(udp, to, bytes, len))
		return -ENOMEM;
	if (!udp->blocked)
		et_dns_udp_flush(udp);
	return udp->blocked;
}
