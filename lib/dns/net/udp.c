#include "dns/net/udp.h"

#include <string.h>

#include "sys/alloc.h"
#include "sys/assert.h"

enum {
	USUAL_OUTBOX_ROOM = 32 * 1024,
	MAX_OUTBOX = 1024 * 1024,
	MAX_EMPTY_READS = 32,
	BACK_OFF_US = 100 * 1000,
};

/* An item of the outbox. */
struct datagram {
	struct et_dns_peer to;
	size_t len;
	uint8_t bytes[];
};

void
et_dns_udp_init(struct et_dns_udp *udp, struct event_base *base, et_socket_t fd,
                event_callback_fn ready, void *arg)
{
	*udp = (struct et_dns_udp){ 0 };
	et_dns_socket_init(&udp->socket, base, fd, ready, arg);
	event_assign(&udp->back_off, base, -1, EV_PERSIST, ready, arg);
}

et_socket_t
et_dns_udp_detach(struct et_dns_udp *udp)
{
	et_dns_forget_event(&udp->back_off);
	et_socket_t fd = et_dns_socket_detach(&udp->socket);
	et_free(udp->outbox.bytes);
	memset(&udp->outbox, 0, sizeof udp->outbox);
	udp->blocked = false;
	return fd;
}

void
et_dns_udp_await_reader(struct et_dns_udp *udp)
{
	event_del(&udp->socket.readable);
	event_del(&udp->back_off);
}

bool
et_dns_udp_listen(struct et_dns_udp *udp, bool on)
{
	if (on == (udp->input != ET_DNS_UDP_OFF))
		return true;
	if (on && event_add(&udp->socket.readable, NULL) < 0)
		return false;
	if (!on)
		event_del_noblock(udp->input == ET_DNS_UDP_LISTENING ? &udp->socket.readable
		                                                     : &udp->back_off);
	udp->input = on ? ET_DNS_UDP_LISTENING : ET_DNS_UDP_OFF;
	udp->empty_reads = 0;
	return true;
}

/* A callback's last read is usually empty, but the count starts again with each datagram. */
static void
note_empty_read(struct et_dns_udp *udp)
{
	if (udp->input == ET_DNS_UDP_LISTENING && udp->empty_reads++ >= MAX_EMPTY_READS &&
	    event_add(&udp->back_off, &(struct timeval){ 0, BACK_OFF_US }) == 0) {
		event_del(&udp->socket.readable);
		udp->input = ET_DNS_UDP_BACKING_OFF;
	}
}

static void
note_useful_read(struct et_dns_udp *udp)
{
	udp->empty_reads = 0;
	if (udp->input == ET_DNS_UDP_BACKING_OFF && event_add(&udp->socket.readable, NULL) == 0) {
		event_del(&udp->back_off);
		udp->input = ET_DNS_UDP_LISTENING;
	}
}

ssize_t
et_dns_udp_receive(struct et_dns_udp *udp, uint8_t *bytes, size_t room, struct et_dns_peer *from)
{
	from->size = sizeof from->storage;
	from->local.family = AF_UNSPEC;
	ssize_t len = et_datagram_receive(udp->socket.fd, bytes, room, &from->any, &from->size,
	                                  udp->reports_local_address ? &from->local : NULL);
	if (len < 0 && len != -ECONNREFUSED)
		note_empty_read(udp);
	else
		note_useful_read(udp);
	return len;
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

static int
send_one(const struct et_dns_udp *udp, const struct et_dns_peer *to, const uint8_t *bytes,
         size_t len)
{
	return et_datagram_send(udp->socket.fd, bytes, len, &to->any, to->size, &to->local);
}

void
et_dns_udp_flush(struct et_dns_udp *udp)
{
	udp->blocked = false;
	while (udp->outbox.start < udp->outbox.end) {
		const struct datagram *datagram = datagram_at(udp, udp->outbox.start);
		int err = send_one(udp, &datagram->to, datagram->bytes, datagram->len);
		if (err != 0) {
			udp->blocked = et_dns_would_block(err) &&
			               event_add(&udp->socket.writable, NULL) == 0;
			if (udp->blocked)
				return;
			udp->send_error = -err;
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
	et_assert(udp->blocked == (udp->outbox.end > 0));
	if (udp->outbox.end == 0) {
		int err = send_one(udp, to, bytes, len);
		if (err == 0)
			return 0;
		if (!et_dns_would_block(err)) {
			udp->send_error = -err;
			return 0;
		}
	}
	if (!enqueue(udp, to, bytes, len))
		return -ENOMEM;
	if (!udp->blocked)
		et_dns_udp_flush(udp);
	return udp->blocked;
}
