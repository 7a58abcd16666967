#include "dns/resolver/tcp.h"

#include "dns/resolver/nameserver.h"
#include "dns/resolver/retry.h"

void
et_dns_tcp_client_leave(struct et_dns_query *query)
{
	if (et_likely(!query->on_connection))
		return;
	struct et_dns_nameserver *server = query->server;
	struct evdns_base *dns = query->dns;
	query->on_connection = false;
	TAILQ_REMOVE(&server->tcp.queries, query, connection_link);
	if (TAILQ_EMPTY(&server->tcp.queries))
		et_dns_deadline_set(&dns->idle_timeouts, dns->events, &server->tcp.idle_timeout,
		                    dns->options.tcp_idle_timeout_ns);
}

void
et_dns_on_connection_idle(struct et_dns_deadline *timeout)
{
	et_dns_tcp_close(&ET_CONTAINER_OF(timeout, struct et_dns_nameserver, tcp.idle_timeout)
	                          ->tcp.connection);
}

/* A server may close a connection whenever it likes. If that one had brought a reply, a new one is
 * likely to work, and so costs no attempt. */
static void
drop_connection(struct et_dns_nameserver *server)
{
	struct et_dns_query *last = TAILQ_LAST(&server->tcp.queries, et_dns_queries);
	bool was_useless = server->tcp.replies == server->tcp.replies_before_connecting;
	et_dns_tcp_close(&server->tcp.connection);
	for (bool more = last != NULL; more;) {
		struct et_dns_query *query = TAILQ_FIRST(&server->tcp.queries);
		more = query != last;
		et_dns_on_connection_lost(query, was_useless);
	}
}

void
et_dns_tcp_client_timed_out(struct et_dns_query *query)
{
	if (query->on_connection && query->replies_before == query->server->tcp.replies) {
		et_dns_tcp_client_leave(query);
		drop_connection(query->server);
	}
}

/* Returns whether the connection is still good. */
static bool
read_connection(struct et_dns_nameserver *server)
{
	const uint8_t *message;
	size_t len;
	enum et_parse next;
	if (!et_dns_tcp_receive(&server->tcp.connection))
		return false;
	while ((next = et_dns_tcp_peek(&server->tcp.connection, &message, &len)) == ET_DONE) {
		et_dns_on_reply(server, ET_DNS_TCP, message, len);
		et_dns_tcp_consume(&server->tcp.connection, len);
	}
	return next == ET_NEED_MORE;
}

/* Reading finds a broken connection too, and only after the replies that came before the break.
 * Windows' select shows a failed connect to writers alone. */
static void
on_tcp_ready(evutil_socket_t fd, short what, void *arg)
{
	struct et_dns_nameserver *server = arg;
	et_lock(server->dns->lock);
	struct et_dns_tcp *connection = &server->tcp.connection;
	if (!server->is_closing && (what & EV_WRITE) && !et_dns_tcp_flush(connection))
		event_active(&connection->socket.readable, EV_READ, 1);
	else if (!server->is_closing && !(what & EV_WRITE) && !read_connection(server))
		drop_connection(server);
	et_unlock(server->dns->lock);
}

/* The UDP events say when the loop must stay alive, so these are internal. */
static bool
open_connection(struct et_dns_nameserver *server, bool was_asked_for)
{
	struct et_dns_socket *socket = &server->tcp.connection.socket;
	struct et_dns_peer source = server->source;
	*et_dns_port_of(&source) = 0;
	et_socket_t fd;
	if (et_dns_open_socket(server, SOCK_STREAM, &source, &fd) != ET_DNS_ADDED)
		return false;
	/* Tor's sandbox does not allow the option, and a retry after truncation can do without. */
	if (was_asked_for)
		et_socket_set_option(fd, ET_OPTION_NO_DELAY, 1);
	if (!et_dns_tcp_open(&server->tcp.connection, server->dns->events, fd, on_tcp_ready,
	                     server))
		return false;

	server->tcp.replies_before_connecting = server->tcp.replies;
	et_event_make_internal(&socket->readable);
	et_event_make_internal(&socket->writable);
	int err = et_socket_connect(fd, &server->address.any, server->address.size);
	if ((err != 0 && err != -EINPROGRESS) || event_add(&socket->readable, NULL) < 0)
		event_active(&socket->readable, EV_READ, 1); /* To fail from the loop. */
	return true;
}

void
et_dns_tcp_client_send(struct et_dns_query *query, const uint8_t *message, size_t len)
{
	struct et_dns_nameserver *server = query->server;
	if (!et_dns_tcp_is_open(&server->tcp.connection) &&
	    !open_connection(server, query->protocol == ET_DNS_TCP))
		return;
	et_dns_deadline_clear(&query->dns->idle_timeouts, &server->tcp.idle_timeout);
	TAILQ_INSERT_TAIL(&server->tcp.queries, query, connection_link);
	query->on_connection = true;
	query->replies_before = server->tcp.replies;
	et_dns_tcp_send(&server->tcp.connection, message, len);
}
