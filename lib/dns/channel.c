#include "dns/channel.h"

#include <string.h>
#include <unistd.h>

#include "dns/log.h"
#include "dns/transport.h"
#include "sys/alloc.h"

enum { LIFETIME_NS = ET_NS_PER_S, SWEEP_DELAY_NS = ET_NS_PER_S / 2, MAX_PER_SERVER = 8 };

static void
report_send_error(struct et_dns_channel *channel)
{
	int err = channel->udp.send_error;
	channel->udp.send_error = 0;
	if (et_unlikely(err != 0))
		et_dns_server_failed(channel->server, strerror(err));
}

static void
flush(struct et_dns_channel *channel)
{
	et_dns_udp_flush(&channel->udp);
	report_send_error(channel);
}

void
et_dns_channels_flush(struct et_dns_nameserver *server)
{
	for (struct et_dns_channel *each = server->channels; each != NULL; each = each->older)
		flush(each);
}

void
et_dns_channels_listen(struct et_dns_nameserver *server, bool on)
{
	for (struct et_dns_channel *each = server->channels; each != NULL; each = each->older)
		et_dns_udp_listen(&each->udp, on);
}

/* Anyone can cause this, so it is said once a second at most. */
static void
warn_of_stranger(struct evdns_base *dns, const struct et_dns_peer *stranger)
{
	char text[ET_DNS_PEER_TEXT_SIZE];
	int64_t now = et_clock_ns(ET_CLOCK_COARSE);
	if (now < dns->next_mismatch_warning)
		return;
	dns->next_mismatch_warning = now + ET_NS_PER_S;
	et_dns_log(ET_LOG_WARN, "Address mismatch on received DNS packet from %s",
	           et_dns_peer_text(stranger, text));
}

/* If there is no memory for a larger inbox, longer replies are cut short and so ignored. */
static bool
fit_inbox(struct evdns_base *dns)
{
	size_t room = ET_MAX(ET_DNS_DATAGRAM_ROOM, dns->options.edns_udp_size);
	if (dns->inbox != NULL && dns->inbox->room_each >= room)
		return true;
	struct et_dns_inbox *inbox = et_dns_inbox_new(room);
	if (inbox == NULL)
		return false;
	et_free(dns->inbox);
	dns->inbox = inbox;
	return true;
}

/* Returns whether more replies may be waiting. */
static bool
read_batch(struct et_dns_channel *channel)
{
	struct et_dns_nameserver *server = channel->server;
	struct evdns_base *dns = server->dns;
	unsigned wanted = ET_MIN(ET_MAX(dns->by_id.count, 1), dns->inbox->capacity);
	unsigned count = et_dns_udp_receive(&channel->udp, dns->inbox, wanted);
	dns->batching |= count >= ET_DNS_BURST;
	for (unsigned i = 0; i < count; i++) {
		const struct et_dns_datagram *reply = &dns->inbox->datagrams[i];
		if (evutil_sockaddr_cmp(&reply->peer.any, &server->address.any, 1) == 0)
			et_dns_on_reply(server, channel, reply->bytes, reply->len);
		else
			warn_of_stranger(dns, &reply->peer);
	}
	return count == wanted && dns->by_id.count > 0;
}

/* When replies come together, the queries that they and their callbacks start leave together. */
static void
read_replies(struct et_dns_channel *channel)
{
	struct evdns_base *dns = channel->server->dns;
	fit_inbox(dns);
	for (int i = 0; i < ET_DNS_BATCHES_PER_TURN && read_batch(channel); i++)
		continue;
	if (dns->batching && dns->burst_tick == 0)
		et_dns_begin_burst(dns);
	dns->batching = false;
}

static void
on_ready(evutil_socket_t fd, short what, void *arg)
{
	struct et_dns_channel *channel = arg;
	struct et_dns_nameserver *server = channel->server;
	et_lock(server->dns->lock);
	if (!server->retired)
		(what & EV_WRITE ? flush : read_replies)(channel);
	et_unlock(server->dns->lock);
}

static uint64_t
unused_bit(const struct evdns_base *dns)
{
	uint64_t unused = UINT64_MAX;
	struct et_dns_nameserver *server;
	TAILQ_FOREACH(server, &dns->servers, link)
		for (struct et_dns_channel *each = server->channels; each; each = each->older)
			unused &= ~each->bit;
	return unused != 0 ? unused & -unused : 1;
}

static void
set_buffer_size(int fd, int which, int size)
{
	if (size > 0)
		setsockopt(fd, SOL_SOCKET, which, &size, sizeof size);
}

static void
close_channel(struct et_dns_channel *channel)
{
	close(et_dns_udp_detach(&channel->udp));
	et_free(channel);
}

/* 0 where the kernel does not tell. */
static uint64_t
network_namespace_of(int fd)
{
	uint64_t cookie = 0;
#ifdef SO_NETNS_COOKIE
	getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){ sizeof cookie });
#endif
	return cookie;
}

/* The kernel gives the socket a random port with its first query, unless it is bound. */
static enum et_dns_added
add_channel(struct et_dns_nameserver *server)
{
	struct evdns_base *dns = server->dns;
	int fd;
	enum et_dns_added result = et_dns_open_socket(server, SOCK_DGRAM, &server->source, &fd);
	if (result != ET_DNS_ADDED)
		return result;
	/* If the program has left the namespace, only the old socket reaches the same server. */
	if (server->channels != NULL &&
	    network_namespace_of(fd) != network_namespace_of(server->channels->udp.socket.fd)) {
		close(fd);
		return ET_DNS_ADD_NO_SOCKET;
	}
	struct et_dns_channel *channel = et_malloc(sizeof *channel);
	if (channel == NULL) {
		close(fd);
		return ET_DNS_ADD_NO_MEMORY;
	}
	*channel = (struct et_dns_channel){ server, server->channels, .bit = unused_bit(dns) };
	set_buffer_size(fd, SO_RCVBUF, server->receive_buffer);
	set_buffer_size(fd, SO_SNDBUF, server->send_buffer);
	et_dns_udp_init(&channel->udp, dns->events, fd, on_ready, channel);

	bool idle = (dns->flags & EVDNS_BASE_DISABLE_WHEN_INACTIVE) && TAILQ_EMPTY(&dns->in_flight);
	if (!et_dns_udp_listen(&channel->udp, !idle)) {
		close_channel(channel);
		return ET_DNS_ADD_NO_MEMORY;
	}
	server->channels = channel;
	return ET_DNS_ADDED;
}

enum et_dns_added
et_dns_channels_open(struct et_dns_nameserver *server)
{
	struct evdns_base *dns = server->dns;
	server->receive_buffer = dns->options.receive_buffer;
	server->send_buffer = dns->options.send_buffer;
	/* A seccomp list that was written for libevent need not allow a socket to be made later. */
	server->keeps_socket =
		*et_dns_port_of(&server->source) != 0 || et_base_classic_io(dns->events);
	enum et_dns_added result = fit_inbox(dns) ? add_channel(server) : ET_DNS_ADD_NO_MEMORY;
	if (result == ET_DNS_ADD_CANNOT_BIND)
		et_dns_log(ET_LOG_WARN, "Cannot use the bind-to address: %s", strerror(errno));
	return result;
}

void
et_dns_channels_close(struct et_dns_nameserver *server)
{
	for (struct et_dns_channel *each = server->channels, *older; each != NULL; each = older) {
		older = each->older;
		close_channel(each);
	}
}

/* Closing waits for a callback that needs the lock, so it is left to the loop. */
static void
schedule_sweep(struct et_dns_nameserver *server)
{
	struct evdns_base *dns = server->dns;
	if (server->channels->older != NULL && server->sweep_due.at == 0)
		et_dns_deadline_set(&dns->sweeps, dns->events, &server->sweep_due, SWEEP_DELAY_NS);
}

void
et_dns_on_sweep_due(struct et_dns_deadline *due)
{
	struct et_dns_nameserver *server =
		ET_CONTAINER_OF(due, struct et_dns_nameserver, sweep_due);
	struct et_dns_query *query;
	uint64_t in_use = 0;
	TAILQ_FOREACH(query, &server->dns->in_flight, link)
		in_use |= query->channels_used;

	for (struct et_dns_channel **link = &server->channels->older, *each; (each = *link);) {
		if (each->bit & in_use) {
			link = &each->older;
		} else {
			*link = each->older;
			close_channel(each);
		}
	}
	schedule_sweep(server);
}

/* If no other can be had, the current one serves for another lifetime. */
static void
replace_channel(struct et_dns_nameserver *server)
{
	struct et_dns_channel *current = server->channels;
	unsigned count = 0;
	for (struct et_dns_channel *each = current; each != NULL; each = each->older)
		count++;
	if (!server->keeps_socket && count < MAX_PER_SERVER &&
	    add_channel(server) == ET_DNS_ADDED) {
		server->channels->udp.may_join &= current->udp.may_join;
		schedule_sweep(server);
	}
}

void
et_dns_send_over_udp(struct et_dns_query *query, const uint8_t *message, size_t len)
{
	struct et_dns_nameserver *server = query->server;
	int64_t now = query->timeout.at - query->dns->options.timeout_ns;
	if (et_unlikely(now >= server->channels->replace_at)) {
		if (server->channels->replace_at != 0)
			replace_channel(server);
		server->channels->replace_at = now + LIFETIME_NS;
	}
	struct et_dns_channel *channel = server->channels;
	query->channels_used |= channel->bit;
	et_dns_udp_send(&channel->udp, &server->address, message, len, query->dns->batching);
	report_send_error(channel);
}
