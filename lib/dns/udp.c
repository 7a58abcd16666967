#include "dns/udp.h"

#include <netinet/udp.h>
#include <string.h>

#include "sys/alloc.h"
#include "wire/dns_message.h"

enum {
	INBOX_ROOM = ET_DNS_BATCH * ET_DNS_DATAGRAM_ROOM,
	MAX_SENT_AT_ONCE = 64, /* Also the most that Linux joins. */
	USUAL_OUTBOX_ROOM = 32 * 1024,
	MAX_OUTBOX = 1024 * 1024,
	MAX_EMPTY_READS = 32,
	PAUSE_US = 100 * 1000,
};

/* An item of the outbox. */
struct parcel {
	struct et_dns_peer to;
	size_t len;
	uint8_t bytes[];
};

struct et_dns_inbox *
et_dns_inbox_new(size_t room_each)
{
	unsigned capacity = ET_MAX(1, INBOX_ROOM / room_each);
	struct et_dns_inbox *inbox = et_malloc(sizeof *inbox + capacity * room_each);
	if (inbox == NULL)
		return NULL;
	inbox->room_each = room_each;
	inbox->capacity = capacity;
	for (unsigned i = 0; i < capacity; i++) {
		struct et_dns_datagram *datagram = &inbox->datagrams[i];
		datagram->peer.own.family = AF_UNSPEC;
		datagram->bytes = inbox->bytes + i * room_each;
#ifdef HAVE_RECVMMSG
		inbox->vectors[i] = (struct iovec){ datagram->bytes, room_each };
		inbox->headers[i].msg_hdr = (struct msghdr){
			.msg_name = &datagram->peer.any,
			.msg_namelen = sizeof datagram->peer.storage,
			.msg_iov = &inbox->vectors[i],
			.msg_iovlen = 1,
		};
#endif
	}
	return inbox;
}

/* A kernel that does not know of joining would send joined datagrams as a single long one. */
static bool
can_join(int fd)
{
#ifdef UDP_SEGMENT
	int size;
	return getsockopt(fd, IPPROTO_UDP, UDP_SEGMENT, &size, &(socklen_t){ sizeof size }) == 0;
#else
	return false;
#endif
}

void
et_dns_udp_init(struct et_dns_udp *udp, struct event_base *base, int fd, event_callback_fn ready,
                void *arg)
{
	*udp = (struct et_dns_udp){ .one_by_one = et_base_classic_io(base) };
	udp->may_join = !udp->one_by_one && can_join(fd);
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

#ifdef HAVE_RECVMMSG
static int
receive_many(struct et_dns_udp *udp, struct et_dns_inbox *inbox, unsigned wanted)
{
	for (unsigned i = 0; udp->has_many_addresses && i < wanted; i++) {
		inbox->headers[i].msg_hdr.msg_control = inbox->controls[i].bytes;
		inbox->headers[i].msg_hdr.msg_controllen = sizeof inbox->controls[i].bytes;
	}
	int got = recvmmsg(udp->socket.fd, inbox->headers, wanted, MSG_DONTWAIT, NULL);
	for (int i = 0; i < got; i++) {
		struct msghdr *header = &inbox->headers[i].msg_hdr;
		inbox->datagrams[i].len = inbox->headers[i].msg_len;
		inbox->datagrams[i].peer.size = header->msg_namelen;
		header->msg_namelen = sizeof(struct sockaddr_storage);
		if (udp->has_many_addresses)
			et_dns_read_own_address(header, &inbox->datagrams[i].peer);
	}
	return got;
}
#endif

static ssize_t
receive_one(struct et_dns_udp *udp, uint8_t *bytes, size_t room, struct et_dns_peer *from)
{
	from->size = sizeof from->storage;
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

static unsigned
receive_batch(struct et_dns_udp *udp, struct et_dns_inbox *inbox, unsigned wanted)
{
#ifdef HAVE_RECVMMSG
	if (wanted > 1 && !udp->one_by_one) {
		int got = receive_many(udp, inbox, wanted);
		if (got >= 0 || et_dns_would_block(errno))
			return ET_MAX(got, 0);
	}
#endif
	for (unsigned count = 0; count < wanted; count++) {
		struct et_dns_datagram *datagram = &inbox->datagrams[count];
		ssize_t len = receive_one(udp, datagram->bytes, inbox->room_each, &datagram->peer);
		if (len < 0)
			return count;
		datagram->len = (size_t)len;
	}
	return wanted;
}

unsigned
et_dns_udp_receive(struct et_dns_udp *udp, struct et_dns_inbox *inbox, unsigned wanted)
{
	unsigned count = receive_batch(udp, inbox, ET_MIN(wanted, inbox->capacity));
	if (count == 0 || udp->empty_reads > 0)
		note_read(udp, count == 0);
	return count;
}

static size_t
parcel_size(size_t len)
{
	const size_t alignment = _Alignof(struct parcel);
	return (sizeof(struct parcel) + len + alignment - 1) / alignment * alignment;
}

static struct parcel *
parcel_at(const struct et_dns_udp *udp, size_t offset)
{
	return (struct parcel *)(udp->outbox.bytes + offset);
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
		memcpy(bytes, parcel_at(udp, udp->outbox.start), used);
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
	if (!make_room(udp, parcel_size(len)))
		return false;
	struct parcel *parcel = parcel_at(udp, udp->outbox.end);
	parcel->to = *to;
	parcel->len = len;
	memcpy(parcel->bytes, bytes, len);
	udp->outbox.end += parcel_size(len);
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
	return sendto(fd, bytes, len, flags, &to->any, to->size) >= 0;
}

#ifdef HAVE_SENDMMSG

struct batch {
	struct mmsghdr headers[MAX_SENT_AT_ONCE];
	struct iovec vectors[MAX_SENT_AT_ONCE];
	struct {
		_Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(uint16_t))];
	} controls[MAX_SENT_AT_ONCE];
	unsigned count;
};

/* Datagrams for one peer can cross the network stack as one, and be cut apart as they leave
 * it, if all are the same size but for a last that is shorter. Returns whether `next` joined. */
static bool
join_last_message(struct batch *batch, const struct parcel *next)
{
#ifdef UDP_SEGMENT
	struct msghdr *message = &batch->headers[batch->count - 1].msg_hdr;
	size_t size = message->msg_iov[0].iov_len;
	if (next->len > size || message->msg_iov[message->msg_iovlen - 1].iov_len < size ||
	    size > ET_DNS_PLAIN_UDP_SIZE || next->to.size != message->msg_namelen ||
	    memcmp(&next->to.any, message->msg_name, next->to.size) != 0)
		return false;

	message->msg_iovlen++;
	message->msg_control = batch->controls[batch->count - 1].bytes;
	message->msg_controllen = sizeof batch->controls[0].bytes;
	struct cmsghdr *control = memset(message->msg_control, 0, sizeof batch->controls[0].bytes);
	control->cmsg_level = IPPROTO_UDP;
	control->cmsg_type = UDP_SEGMENT;
	control->cmsg_len = CMSG_LEN(sizeof(uint16_t));
	memcpy(CMSG_DATA(control), &(uint16_t){ (uint16_t)size }, sizeof(uint16_t));
	return true;
#else
	return false;
#endif
}

static void
fill_batch(struct batch *batch, const struct et_dns_udp *udp)
{
	size_t at = udp->outbox.start;
	batch->count = 0;
	for (unsigned i = 0; i < MAX_SENT_AT_ONCE && at < udp->outbox.end; i++) {
		struct parcel *parcel = parcel_at(udp, at);
		at += parcel_size(parcel->len);
		batch->vectors[i] = (struct iovec){ parcel->bytes, parcel->len };
		if (i == 0 || !udp->may_join || !join_last_message(batch, parcel))
			batch->headers[batch->count++].msg_hdr = (struct msghdr){
				.msg_name = &parcel->to.any,
				.msg_namelen = parcel->to.size,
				.msg_iov = &batch->vectors[i],
				.msg_iovlen = 1,
			};
	}
}

/* Some routes and devices refuse joined datagrams, and then they go singly for good. */
static int
send_many(struct et_dns_udp *udp)
{
	struct batch batch;
	int datagrams = 0;
	fill_batch(&batch, udp);
	int sent =
		sendmmsg(udp->socket.fd, batch.headers, batch.count, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent < 0 && !et_dns_would_block(errno) && batch.headers[0].msg_hdr.msg_iovlen > 1)
		udp->may_join = false;
	for (int i = 0; i < sent; i++)
		datagrams += (int)batch.headers[i].msg_hdr.msg_iovlen;
	return datagrams;
}

#endif

/* Sends from the front of the outbox. Returns how many went, or 0 with errno set. A datagram
 * is given up only once it has failed alone. */
static int
send_batch(struct et_dns_udp *udp)
{
	struct parcel *parcel = parcel_at(udp, udp->outbox.start);
#ifdef HAVE_SENDMMSG
	bool is_last = udp->outbox.start + parcel_size(parcel->len) == udp->outbox.end;
	if (!is_last && !udp->one_by_one && !udp->has_many_addresses) {
		int gone = send_many(udp);
		if (gone > 0 || et_dns_would_block(errno))
			return gone;
	}
#endif
	return send_one(udp->socket.fd, &parcel->to, parcel->bytes, parcel->len);
}

void
et_dns_udp_flush(struct et_dns_udp *udp)
{
	udp->blocked = false;
	while (udp->outbox.start < udp->outbox.end) {
		int gone = send_batch(udp);
		if (gone == 0) {
			udp->blocked = et_dns_would_block(errno) &&
			               event_add(&udp->socket.writable, NULL) == 0;
			if (udp->blocked)
				return;
			udp->send_error = errno;
			gone = 1;
		}
		while (gone-- > 0)
			udp->outbox.start += parcel_size(parcel_at(udp, udp->outbox.start)->len);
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
                size_t len, bool more_follow)
{
	if (!more_follow && udp->outbox.end == 0) {
		if (send_one(udp->socket.fd, to, bytes, len))
			return 0;
		if (!et_dns_would_block(errno)) {
			udp->send_error = errno;
			return 0;
		}
	}
	if (!enqueue(udp, to, bytes, len))
		return -ENOMEM;
	if (!udp->blocked && (!more_follow || udp->outbox.end > USUAL_OUTBOX_ROOM / 2))
		et_dns_udp_flush(udp);
	return udp->blocked;
}
