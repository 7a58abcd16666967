/* The TCP connection that a nameserver has while queries need it. */
#include "dns/resolver/transport.h"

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
		et_dns_on_reply(server, ET_DNS_TCP, message, len);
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
open_connection(struct et_dns_nameserver *server, bool was_asked_for)
{
	struct et_dns_socket *socket = &server->tcp.socket;
	struct et_dns_peer source = server->source;
	*et_dns_port_of(&source) = 0;
	int fd;
	if (et_dns_open_socket(server, SOCK_STREAM, &source, &fd) != ET_DNS_ADDED)
		return false;
	/* Tor's sandbox does not allow the option, and a retry after truncation can do without. */
	if (was_asked_for)
		et_dns_tcp_no_delay(fd);
	if (!et_dns_tcp_open(&server->tcp, server->dns->events, fd, on_tcp_ready, server))
		return false;

	server->replies_before_connecting = server->tcp_replies;
	et_event_make_internal(&socket->readable);
	et_event_make_internal(&socket->writable);
	if ((connect(fd, &server->address.any, server->address.size) < 0 && errno != EINPROGRESS &&
	     errno != EINTR) ||
	    event_add(&socket->readable, NULL) < 0)
		event_active(&socket->readable, EV_READ, 1); /* To fail from the loop. */
	return true;
}

void
et_dns_send_over_tcp(struct et_dns_query *query, const uint8_t *message, size_t len)
{
	struct et_dns_nameserver *server = query->server;
	if (!et_dns_tcp_is_open(&server->tcp) && !open_connection(server, !query->was_truncated))
		return;
	et_dns_deadline_clear(&query->dns->idle_timeouts, &server->idle_timeout);
	TAILQ_INSERT_TAIL(&server->on_connection, query, connection_link);
	query->on_connection = true;
	query->replies_before = server->tcp_replies;
	et_dns_tcp_send(&server->tcp, message, len);
}
