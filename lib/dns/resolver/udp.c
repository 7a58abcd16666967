#include "dns/resolver/udp.h"

#include <string.h>

#include "dns/log.h"
#include "dns/resolver/health.h"
#include "dns/resolver/nameserver.h"
#include "dns/resolver/retry.h"
#include "sys/alloc.h"
#include "sys/error.h"

enum {
	MAX_UNASKED = 64, /* Room for a network that duplicates a few. */
	/* Lost queries must not add up to an allowance for a forger. */
	MIN_OWED_LIMIT = 256,
};

static void replace_socket(struct et_dns_nameserver *server);

/* Connecting */

void
et_dns_udp_client_connect(struct et_dns_nameserver *server)
{
	struct et_dns_udp_client *client = &server->udp;
	if (!client->connected && server->dns->server_count > 1 &&
	    !et_base_classic_io(server->dns->events))
		client->connected =
			et_socket_connect(client->endpoint.socket.fd, &server->address.any,
		                          server->address.size) == 0;
}

/* The port stays, since late replies still need it. */
static void
reconnect(struct et_dns_nameserver *server)
{
	struct et_dns_udp_client *client = &server->udp;
	if (client->connected && et_datagram_disconnect(client->endpoint.socket.fd) == 0)
		client->connected = false;
	et_dns_udp_client_connect(server);
}

void
et_dns_udp_client_check_route(struct et_dns_nameserver *server)
{
	int64_t now = et_clock_ns(ET_CLOCK_COARSE);
	if (now < server->udp.next_reconnect)
		return;
	server->udp.next_reconnect = now + ET_NS_PER_S;
	reconnect(server);
}

/* Sending */

/* The queries are moved on from the loop, since this may be called in the middle of moving one. */
static void
note_unreachable(struct et_dns_nameserver *server)
{
	server->udp.unreachable = true;
	event_active(&server->udp.endpoint.socket.readable, EV_READ, 1);
}

static void
report_send_error(struct et_dns_nameserver *server)
{
	int err = server->udp.endpoint.send_error;
	server->udp.endpoint.send_error = 0;
	if (et_likely(err == 0))
		return;
	if (err != ECONNREFUSED)
		et_dns_server_failed(server, et_error_text(err));
	note_unreachable(server);
}

static void
send_datagram(struct et_dns_nameserver *server, const uint8_t *message, size_t len)
{
	static const struct et_dns_peer connected_peer;
	struct et_dns_udp_client *client = &server->udp;
	et_dns_udp_send(&client->endpoint, client->connected ? &connected_peer : &server->address,
	                message, len);
}

/* A connected socket fails in two ways that say nothing of this datagram: it reports what became
 * of an earlier one, or its source address has gone. */
static void
send_again_after_error(struct et_dns_nameserver *server, const uint8_t *message, size_t len)
{
	struct et_dns_udp_client *client = &server->udp;
	int err = client->endpoint.send_error;
	client->endpoint.send_error = 0;
	if (err == ENETUNREACH || err == EINVAL || err == EADDRNOTAVAIL)
		reconnect(server);
	else if (err == ECONNREFUSED || err == EHOSTUNREACH)
		note_unreachable(server);
	send_datagram(server, message, len);
}

void
et_dns_udp_client_send(struct et_dns_nameserver *server, const uint8_t *message, size_t len)
{
	struct et_dns_udp_client *client = &server->udp;
	if (client->replies_owed < ET_MAX(MIN_OWED_LIMIT, server->dns->options.max_in_flight))
		client->replies_owed++;
	send_datagram(server, message, len);
	if (et_unlikely(client->endpoint.send_error != 0) && client->connected)
		send_again_after_error(server, message, len);
	report_send_error(server);
}

/* Receiving */

/* Anyone can cause this, so it is said once a second at most. */
static void
warn_of_mismatch(struct evdns_base *dns, const struct et_dns_peer *sender)
{
	char text[ET_DNS_PEER_TEXT_SIZE];
	int64_t now = et_clock_ns(ET_CLOCK_COARSE);
	if (now < dns->next_mismatch_warning)
		return;
	dns->next_mismatch_warning = now + ET_NS_PER_S;
	et_dns_log(ET_LOG_WARN, "Address mismatch on received DNS packet from %s",
	           et_dns_peer_text(sender, text));
}

/* If there is no memory for a larger inbox, longer replies are cut short. */
static bool
fit_inbox(struct evdns_base *dns)
{
	size_t room = ET_MAX(ET_DNS_DATAGRAM_ROOM, dns->options.edns_udp_size);
	if (dns->inbox_room >= room)
		return true;
	uint8_t *inbox = et_malloc(room);
	if (inbox == NULL)
		return false;
	et_free(dns->inbox);
	dns->inbox = inbox;
	dns->inbox_room = room;
	return true;
}

static void
take_reply(struct et_dns_nameserver *server, size_t len)
{
	struct et_dns_udp_client *client = &server->udp;
	client->replies_owed--;
	et_dns_on_reply(server, ET_DNS_UDP, server->dns->inbox, len);
	if (et_likely(client->replies_owed >= -MAX_UNASKED))
		return;
	client->replies_owed = 0;
	if (!client->is_kept && !et_base_classic_io(server->dns->events))
		replace_socket(server);
}

/* Returns whether there may be more to read. */
static bool
read_one(struct et_dns_nameserver *server)
{
	struct evdns_base *dns = server->dns;
	struct et_dns_udp_client *client = &server->udp;
	struct et_dns_peer from;
	ssize_t len = et_dns_udp_receive(&client->endpoint, dns->inbox, dns->inbox_room, &from);
	if (len < 0) {
		client->unreachable |= len == -ECONNREFUSED || len == -EHOSTUNREACH;
		return false;
	}
	if (evutil_sockaddr_cmp(&from.any, &server->address.any, 1) == 0)
		take_reply(server, (size_t)len);
	else
		warn_of_mismatch(dns, &from);
	return dns->by_id.count > 0;
}

static void
read_replies(struct et_dns_nameserver *server)
{
	fit_inbox(server->dns);
	for (int i = 0; i < ET_DNS_READS_PER_TURN && read_one(server); i++)
		continue;
	if (et_unlikely(server->udp.unreachable)) {
		server->udp.unreachable = false;
		et_dns_on_server_unreachable(server);
	}
}

static void
flush(struct et_dns_nameserver *server)
{
	et_dns_udp_flush(&server->udp.endpoint);
	report_send_error(server);
}

static void
on_ready(evutil_socket_t fd, short what, void *arg)
{
	struct et_dns_nameserver *server = arg;
	et_lock(server->dns->lock);
	if (!server->is_closing)
		(what & EV_WRITE ? flush : read_replies)(server);
	et_unlock(server->dns->lock);
}

/* Opening and closing */

static void
set_buffer_size(et_socket_t fd, enum et_socket_option which, int size)
{
	if (size > 0)
		et_socket_set_option(fd, which, size);
}

static bool
adopt_socket(struct et_dns_nameserver *server, et_socket_t fd)
{
	struct evdns_base *dns = server->dns;
	struct et_dns_udp_client *client = &server->udp;
	set_buffer_size(fd, ET_OPTION_RECEIVE_BUFFER, client->receive_buffer);
	set_buffer_size(fd, ET_OPTION_SEND_BUFFER, client->send_buffer);
	et_dns_udp_init(&client->endpoint, dns->events, fd, on_ready, server);
	client->connected = false;

	bool idle = (dns->flags & EVDNS_BASE_DISABLE_WHEN_INACTIVE) && TAILQ_EMPTY(&dns->in_flight);
	return et_dns_udp_listen(&client->endpoint, !idle);
}

/* From the loop only. Replies to the old port are lost, so their queries are sent again, which is
 * also a second try at listening. If no socket can be had, the old one serves on. */
static void
replace_socket(struct et_dns_nameserver *server)
{
	struct et_dns_query *query;
	et_socket_t fd;
	if (et_dns_open_socket(server, SOCK_DGRAM, &server->source, &fd) != ET_DNS_ADDED)
		return;
	et_dns_udp_client_close(server);
	adopt_socket(server, fd);
	et_dns_udp_client_connect(server);
	TAILQ_FOREACH(query, &server->dns->in_flight, link)
		if (query->server == server && query->protocol == ET_DNS_UDP)
			et_dns_transmit(query);
}

enum et_dns_added
et_dns_udp_client_open(struct et_dns_nameserver *server)
{
	et_socket_t fd;
	if (!fit_inbox(server->dns))
		return ET_DNS_ADD_NO_MEMORY;
	enum et_dns_added result = et_dns_open_socket(server, SOCK_DGRAM, &server->source, &fd);
	if (result == ET_DNS_ADD_CANNOT_BIND)
		et_dns_log(ET_LOG_WARN, "Cannot use the bind-to address: %s",
		           et_error_text(et_socket_error()));
	if (result != ET_DNS_ADDED)
		return result;
	server->udp.receive_buffer = server->dns->options.receive_buffer;
	server->udp.send_buffer = server->dns->options.send_buffer;
	if (adopt_socket(server, fd))
		return ET_DNS_ADDED;
	et_dns_udp_client_close(server);
	return ET_DNS_ADD_NO_MEMORY;
}

void
et_dns_udp_client_close(struct et_dns_nameserver *server)
{
	et_socket_close(et_dns_udp_detach(&server->udp.endpoint));
}
