/* A server port on a UDP socket.
 *
 * A reply must come from the address that its query went to (RFC 2181 section 4.1), so a socket
 * that is bound to every address is asked to report which that was. */

#include "dns/net/udp.h"
#include "dns/server/server.h"
#include "sys/alloc.h"

enum { QUIET_AFTER = 64, QUIET_TURNS = 8 };

struct udp_port {
	struct evdns_server_port port;
	struct et_dns_udp udp;
	unsigned lone_turns; /* How many in a row have brought one query at most. */
	bool outbox_has_reference;
};

static struct udp_port *
udp_port_of(struct evdns_server_port *port)
{
	return ET_CONTAINER_OF(port, struct udp_port, port);
}

/* Replies that wait for room outlive the closing of the port. The caller has a reference too. */
static void
update_outbox_reference(struct udp_port *self)
{
	self->port.references += self->udp.blocked;
	self->port.references -= self->outbox_has_reference;
	self->outbox_has_reference = self->udp.blocked;
}

static int
send_reply(struct et_dns_request *request, const uint8_t *reply, size_t len)
{
	struct udp_port *self = udp_port_of(request->port);
	int result = et_dns_udp_send(&self->udp, &request->peer, reply, len);
	update_outbox_reference(self);
	return result;
}

/* While queries come one at a time, looking for a second is mostly waste. */
static unsigned
reads_to_try(const struct udp_port *self)
{
	bool expects_one = self->lone_turns > QUIET_AFTER && self->lone_turns % QUIET_TURNS != 0;
	return expects_one ? 1 : ET_DNS_READS_PER_TURN;
}

static void
serve(struct udp_port *self)
{
	uint8_t query[ET_DNS_DATAGRAM_ROOM];
	struct et_dns_peer from;
	unsigned count = 0;
	for (unsigned most = reads_to_try(self); count < most && !self->port.closed; count++) {
		ssize_t len = et_dns_udp_receive(&self->udp, query, sizeof query, &from);
		if (len < 0)
			break;
		struct et_dns_request *request = et_dns_request_new(query, (size_t)len, &from);
		if (request != NULL)
			et_dns_port_deliver(&self->port, request);
	}
	self->lone_turns = count > 1 ? 0 : self->lone_turns + 1;
}

static void
on_ready(evutil_socket_t fd, short what, void *arg)
{
	struct udp_port *self = arg;
	et_lock(self->port.lock);
	if (self->port.references == 0) { /* Another thread waits to destroy it. */
		et_unlock(self->port.lock);
		return;
	}
	self->port.references++;
	if (what & EV_WRITE)
		et_dns_udp_flush(&self->udp);
	else
		serve(self);
	update_outbox_reference(self);
	et_dns_port_leave(&self->port);
}

/* Once this returns, the program's callback is not running in another thread. */
static void
close_port(struct evdns_server_port *port)
{
	struct udp_port *self = udp_port_of(port);
	et_dns_udp_listen(&self->udp, false);
	et_unlock(port->lock);
	et_dns_udp_await_reader(&self->udp);
	et_lock(port->lock);
}

/* Replies that still wait for room are lost. The socket stays open until the port is destroyed. */
static void
leave_loop(struct evdns_server_port *port)
{
	struct udp_port *self = udp_port_of(port);
	et_dns_udp_detach(&self->udp);
	update_outbox_reference(self);
}

static void
destroy_port(struct evdns_server_port *port)
{
	struct udp_port *self = udp_port_of(port);
	if (port->events != NULL)
		et_dns_udp_detach(&self->udp);
	et_socket_close(self->udp.socket.fd);
	et_free(self);
}

static bool
start(struct udp_port *self, et_socket_t fd)
{
	et_dns_udp_init(&self->udp, self->port.events, fd, on_ready, self);
	self->udp.reports_local_address =
		!et_base_classic_io(self->port.events) && et_datagram_report_local_address(fd);
	et_lock(self->port.lock);
	bool started = et_dns_udp_listen(&self->udp, true);
	et_unlock(self->port.lock);
	if (!started)
		et_dns_udp_detach(&self->udp);
	return started;
}

struct evdns_server_port *
evdns_add_server_port_with_base(struct event_base *base, evutil_socket_t socket, int flags,
                                evdns_request_callback_fn_type callback, void *user_data)
{
	static const struct et_dns_port_ops ops = {
		.send = send_reply,
		.close = close_port,
		.destroy = destroy_port,
		.leave_loop = leave_loop,
	};
	struct udp_port *self = et_calloc(1, sizeof *self);
	if (self == NULL)
		return NULL;
	if (et_dns_port_init(&self->port, &ops, base, flags, callback, user_data) &&
	    start(self, socket)) {
		et_free_hook_add(self->port.events, &self->port.free_hook);
		return &self->port;
	}
	et_lock_free(self->port.lock);
	et_free(self);
	return NULL;
}
