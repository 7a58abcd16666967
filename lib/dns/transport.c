#include "dns/transport.h"

#include <string.h>
#include <unistd.h>

#include "dns/log.h"
#include "sys/alloc.h"

/* UDP */

static void
report_send_error(struct et_dns_nameserver *server)
{
	int err = server->udp.send_error;
	server->udp.send_error = 0;
	if (et_unlikely(err != 0))
		et_dns_server_failed(server, strerror(err));
}

static void
flush(struct et_dns_nameserver *server)
{
	et_dns_udp_flush(&server->udp);
	report_send_error(server);
}

void
et_dns_release_datagrams(struct evdns_base *dns)
{
	struct et_dns_nameserver *server;
	dns->batching = false;
	TAILQ_FOREACH(server, &dns->servers, link)
		flush(server);
}

static void
on_end_of_burst(evutil_socket_t fd, short what, void *arg)
{
	struct evdns_base *dns = arg;
	et_lock(dns->lock);
	dns->burst_tick = 0;
	et_dns_release_datagrams(dns);
	et_unlock(dns->lock);
}

/* An event, unlike deferred work, is never put off to a turn that may not come. */
static void
begin_burst(struct evdns_base *dns)
{
	dns->burst_tick = et_clock_ns(ET_CLOCK_COARSE);
	event_assign(&dns->end_of_burst, dns->events, -1, 0, on_end_of_burst, dns);
	et_event_make_internal(&dns->end_of_burst);
	event_active(&dns->end_of_burst, EV_WRITE, 1);
}

void
et_dns_before_result(struct evdns_base *dns)
{
	if (dns->burst_tick == 0)
		return;
	et_lock(dns->lock);
	dns->batching = true;
	et_unlock(dns->lock);
}

/* Their timeouts are running, so queries wait for neither slow callbacks nor a broken loop. */
void
et_dns_after_result(struct evdns_base *dns)
{
	if (dns->burst_tick == 0)
		return;
	int64_t now = et_clock_ns(ET_CLOCK_COARSE);
	et_lock(dns->lock);
	dns->batching = false;
	if (dns->server_count > 0 && (now != dns->burst_tick || event_base_got_break(dns->events)))
		et_dns_release_datagrams(dns);
	dns->burst_tick = now;
	et_unlock(dns->lock);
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
read_batch(struct et_dns_nameserver *server)
{
	struct evdns_base *dns = server->dns;
	unsigned wanted = ET_MIN(ET_MAX(dns->by_id.count, 1), dns->inbox->capacity);
	unsigned count = et_dns_udp_receive(&server->udp, dns->inbox, wanted);
	dns->batching |= count >= ET_DNS_BURST;
	for (unsigned i = 0; i < count; i++) {
		const struct et_dns_datagram *reply = &dns->inbox->datagrams[i];
		if (evutil_sockaddr_cmp(&reply->peer.any, &server->address.any, 1) == 0)
			et_dns_on_reply(server, false, reply->bytes, reply->len);
		else
			warn_of_stranger(dns, &reply->peer);
	}
	return count == wanted && dns->by_id.count > 0;
}

/* When replies come together, the queries that they and their callbacks start leave together. */
static void
read_replies(struct et_dns_nameserver *server)
{
	struct evdns_base *dns = server->dns;
	fit_inbox(dns);
	for (int i = 0; i < ET_DNS_BATCHES_PER_TURN && read_batch(server); i++)
		continue;
	if (dns->batching && dns->burst_tick == 0)
		begin_burst(dns);
	dns->batching = false;
}

static void
on_udp_ready(evutil_socket_t fd, short what, void *arg)
{
	struct et_dns_nameserver *server = arg;
	et_lock(server->dns->lock);
	if (!server->retired)
		(what & EV_WRITE ? flush : read_replies)(server);
	et_unlock(server->dns->lock);
}

void
et_dns_set_active(struct evdns_base *dns, bool active)
{
	struct et_dns_nameserver *server;
	if (dns->flags & EVDNS_BASE_DISABLE_WHEN_INACTIVE)
		TAILQ_FOREACH(server, &dns->servers, link)
			et_dns_udp_listen(&server->udp, active);
}

static int
new_socket(const struct et_dns_nameserver *server, int type)
{
	return socket(server->address.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool
bind_to(int fd, const struct et_dns_peer *source)
{
	return source->size == 0 || bind(fd, &source->any, source->size) == 0;
}

static void
set_buffer_size(int fd, int which, int size)
{
	if (size > 0)
		setsockopt(fd, SOL_SOCKET, which, &size, sizeof size);
}

enum et_dns_added
et_dns_transport_open(struct et_dns_nameserver *server)
{
	struct evdns_base *dns = server->dns;
	if (!fit_inbox(dns))
		return ET_DNS_ADD_NO_MEMORY;
	int fd = new_socket(server, SOCK_DGRAM);
	if (fd < 0)
		return ET_DNS_ADD_NO_SOCKET;
	if (!bind_to(fd, &server->source)) {
		et_dns_log(ET_LOG_WARN, "Cannot use the bind-to address: %s", strerror(errno));
		close(fd);
		return ET_DNS_ADD_CANNOT_BIND;
	}
	set_buffer_size(fd, SO_RCVBUF, dns->options.receive_buffer);
	set_buffer_size(fd, SO_SNDBUF, dns->options.send_buffer);

	et_dns_udp_init(&server->udp, dns->events, fd, on_udp_ready, server);
	bool idle = (dns->flags & EVDNS_BASE_DISABLE_WHEN_INACTIVE) && TAILQ_EMPTY(&dns->in_flight);
	if (et_dns_udp_listen(&server->udp, !idle))
		return ET_DNS_ADDED;
	close(et_dns_udp_detach(&server->udp));
	return ET_DNS_ADD_NO_MEMORY;
}

void
et_dns_transport_retire(struct et_dns_nameserver *server)
{
	server->retired = true;
	et_dns_udp_flush(&server->udp);
	et_dns_deadline_clear(&server->dns->idle_timeouts, &server->idle_timeout);
}

void
et_dns_transport_close(struct et_dns_nameserver *server)
{
	close(et_dns_udp_detach(&server->udp));
	et_dns_tcp_close(&server->tcp);
}

/* TCP */

void
et_dns_leave_connection(struct et_dns_query *query)
{
	if (et_likely(!query->on_connection))
		return;
	struct et_dns_nameserver *server = query->server;
	struct evdns_base *dns = query->dns;
	query->on_connection = false;
	TAILQ_REMOVE(&server->on_connection, query, connection_link);
	if (TAILQ_EMPTY(&server->on_connection))
		et_dns_deadline_set(&dns->idle_timeouts, dns->events, &server->idle_timeout,
		                    dns->options.tcp_idle_timeout_ns);
}

void
et_dns_on_connection_idle(struct et_dns_deadline *timeout)
{
	et_dns_tcp_close(&ET_CONTAINER_OF(timeout, struct et_dns_nameserver, idle_timeout)->tcp);
}

/* A server may close a connection whenever it likes. If that one had brought a reply, a new one is
 * likely to work, and so costs no attempt. */
void
et_dns_drop_connection(struct et_dns_nameserver *server)
{
	struct et_dns_query *last = TAILQ_LAST(&server->on_connection, et_dns_queries);
	bool was_useless = server->tcp_replies == server->replies_before_connecting;
	et_dns_tcp_close(&server->tcp);
	for (bool more = last != NULL; more;) {
		struct et_dns_query *query = TAILQ_FIRST(&server->on_connection);
		more = query != last;
		et_dns_on_connection_lost(query, was_useless);
	}
}

/* Returns whether the connection is still good. */
static bool
read_connection(struct et_dns_nameserver *server)
{
	const uint8_t *message;
	size_t len;
	enum et_parse next;
	if (!et_dns_tcp_receive(&server->tcp))
		return false;
	while ((next = et_dns_tcp_peek(&server->tcp, &message, &len)) == ET_DONE) {
		et_dns_on_reply(server, true, message, len);
		et_dns_tcp_consume(&server->tcp, len);
	}
	return next == ET_NEED_MORE;
}

/* Reading finds a broken connection too, and only after the replies that came before the break. */
static void
on_tcp_ready(evutil_socket_t fd, short what, void *arg)
{
	struct et_dns_nameserver *server = arg;
	et_lock(server->dns->lock);
	if (!server->retired && (what & EV_WRITE))
		et_dns_tcp_flush(&server->tcp);
	else if (!server->retired && !read_connection(server))
		et_dns_drop_connection(server);
	et_unlock(server->dns->lock);
}

/* The UDP events say when the loop must stay alive, so these are internal. */
static bool
open_connection(struct et_dns_nameserver *server)
{
	struct et_dns_socket *socket = &server->tcp.socket;
	struct et_dns_peer source = server->source;
	*(source.any.sa_family == AF_INET ? &source.v4.sin_port : &source.v6.sin6_port) = 0;
	int fd = new_socket(server, SOCK_STREAM);
	if (fd < 0)
		return false;
	if (!bind_to(fd, &source)) {
		close(fd);
		return false;
	}
	if (!et_dns_tcp_open(&server->tcp, server->dns->events, fd, on_tcp_ready, server))
		return false;

	server->replies_before_connecting = server->tcp_replies;
	et_event_make_internal(&socket->readable);
	et_event_make_internal(&socket->writable);
	if ((connect(fd, &server->address.any, server->address.size) < 0 && errno != EINPROGRESS) ||
	    event_add(&socket->readable, NULL) < 0)
		event_active(&socket->readable, EV_READ, 1); /* To fail from the loop. */
	return true;
}

static void
send_over_tcp(struct et_dns_query *query, const uint8_t *message, size_t len)
{
	struct et_dns_nameserver *server = query->server;
	if (!et_dns_tcp_is_open(&server->tcp) && !open_connection(server))
		return;
	et_dns_deadline_clear(&query->dns->idle_timeouts, &server->idle_timeout);
	TAILQ_INSERT_TAIL(&server->on_connection, query, connection_link);
	query->on_connection = true;
	query->replies_before = server->tcp_replies;
	et_dns_tcp_send(&server->tcp, message, len);
}

/* Queries */

static void
randomize_case(struct evdns_base *dns, uint8_t *name, size_t len)
{
	uint64_t random[(ET_DNS_MAX_NAME + 63) / 64];
	et_random_draw(&dns->random, random, (len + 63) / 64 * sizeof *random);
	et_dns_mix_case(name, len, random);
}

void
et_dns_transmit(struct et_dns_query *query)
{
	struct evdns_base *dns = query->dns;
	struct et_dns_nameserver *server = query->server;
	uint8_t message[ET_DNS_MAX_QUERY_SIZE];
	struct et_dns_writer out;

	et_dns_write_begin(&out, message, sizeof message, (uint16_t)query->id.hash, ET_DNS_RD);
	et_dns_write_question(&out, &query->question);
	if (query->with_edns)
		et_dns_write_opt(&out, (uint16_t)dns->options.edns_udp_size, 0);
	size_t len = et_dns_write_end(&out);
	if (dns->options.randomize_case)
		randomize_case(dns, message + ET_DNS_HEADER_SIZE, query->question.name.len);

	/* This is a second try if it failed as the resolver became active. */
	et_dns_udp_listen(&server->udp, true);
	if (query->over_tcp) {
		send_over_tcp(query, message, len);
	} else {
		et_dns_udp_send(&server->udp, &server->address, message, len, dns->batching);
		report_send_error(server);
	}
}
