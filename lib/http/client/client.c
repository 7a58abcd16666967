/* Making a client's connection, and its settings. */
#include "http/client/connection.h"

#include <errno.h>
#include <event2/http_compat.h>

#include "http/bufferevent.h"
#include "http/client/upgrade.h"
#include "stream/socket/resolver.h"
#include "sys/alloc.h"

enum { DEFAULT_CONNECT_S = 45 };

static void
set_timeout(struct evhttp_connection *conn, const struct timeval *timeout)
{
	struct et_connect_options *options = &et_client_side(conn)->options;
	if (options->has_connect_timeout)
		return;
	options->timeout = timeout ? *timeout : (struct timeval){ DEFAULT_CONNECT_S, 0 };
	et_client_apply_connect_timeout(conn);
}

static void
destroy(struct evhttp_connection *conn)
{
	struct et_connect_options *options = &et_client_side(conn)->options;
	et_assert(et_client_side(conn)->connector == NULL);
	et_http_timer_clear(&et_client_side(conn)->timer);
	et_free(options->local_address);
	if (options->dns != NULL)
		et_resolver_of(options->dns)->release(options->dns);
}

static const struct et_http_role role = {
	.side = ET_HTTP_CLIENT,
	.size = sizeof(struct et_http_client),
	.first_line = et_http_take_status_line,
	.head = et_client_head,
	.complete = et_client_complete,
	.readable = et_client_readable,
	.drained = et_client_drained,
	.event = et_client_event,
	.fail = et_client_fail,
	.set_timeout = set_timeout,
	.stop = et_client_stop_connecting,
	.destroy = destroy,
};

struct evhttp_connection *
evhttp_connection_base_bufferevent_new(struct event_base *base, struct evdns_base *dns,
                                       struct bufferevent *bev, const char *address,
                                       ev_uint16_t port)
{
	struct bufferevent *stream = bev ? bev : bufferevent_socket_new(base, -1, 0);
	if (stream == NULL)
		return NULL;
	struct evhttp_connection *conn = et_http_connection_new(&role, base, stream, address, port);
	if (conn == NULL) {
		if (bev == NULL)
			bufferevent_free(stream);
		return NULL;
	}
	conn->limits = et_http_default_limits();
	et_client_side(conn)->timer.conn = conn;
	et_client_side(conn)->options =
		(struct et_connect_options){ .dns = dns, .family = AF_UNSPEC };
	if (dns != NULL)
		et_resolver_of(dns)->hold(dns);
	evhttp_connection_set_timeout_tv(conn, NULL);
	return conn;
}

struct evhttp_connection *
evhttp_connection_base_new(struct event_base *base, struct evdns_base *dns, const char *address,
                           ev_uint16_t port)
{
	return evhttp_connection_base_bufferevent_new(base, dns, NULL, address, port);
}

struct evhttp_connection *
evhttp_connection_new(const char *address, ev_uint16_t port)
{
	return evhttp_connection_base_new(NULL, NULL, address, port);
}

struct evhttp_connection *
evhttp_connection_base_bufferevent_unix_new(struct event_base *base, struct bufferevent *bev,
                                            const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t size = strlen(path) + 1;
	if (size > sizeof address.sun_path) {
		errno = ENAMETOOLONG;
		return NULL;
	}
	memcpy(address.sun_path, path, size);
	et_set_address_length((struct sockaddr *)&address, sizeof address);

	struct evhttp_connection *conn =
		evhttp_connection_base_bufferevent_new(base, NULL, bev, path, 0);
	if (conn != NULL) {
		et_client_side(conn)->options.family = AF_UNIX;
		conn->peer_size = sizeof address;
		memcpy(&conn->peer, &address, sizeof address);
	}
	return conn;
}

struct evhttp_connection *
evhttp_connection_base_bufferevent_reuse_new(struct event_base *base, struct evdns_base *dns,
                                             struct bufferevent *bev)
{
	struct evhttp_connection *conn =
		bev ? evhttp_connection_base_bufferevent_new(base, dns, bev, NULL, 0) : NULL;
	if (conn != NULL) {
		et_http_set_callbacks(conn);
		et_client_connected(conn);
	}
	return conn;
}

void
et_http_free_but_bufferevent(struct evhttp_connection *conn)
{
	bufferevent_set_timeouts(et_http_take_bufferevent(conn), NULL, NULL);
	conn->open = false;
	evhttp_connection_free(conn);
}

/* Settings */

void
evhttp_connection_free_on_completion(struct evhttp_connection *evcon)
{
	if (et_client_side(evcon) != NULL)
		et_client_side(evcon)->frees_itself = true;
}

int
evhttp_connection_set_flags(struct evhttp_connection *evcon, int flags)
{
	if (flags & ~(EVHTTP_CON_REUSE_CONNECTED_ADDR | EVHTTP_CON_READ_ON_WRITE_ERROR))
		return 1;
	if (et_client_side(evcon) != NULL)
		et_client_side(evcon)->flags = flags;
	return 0;
}

void
evhttp_connection_set_family(struct evhttp_connection *evcon, int family)
{
	struct et_http_client *client = et_client_side(evcon);
	if (client != NULL && client->options.family != AF_UNIX && family != AF_UNIX)
		client->options.family = family;
}

void
evhttp_connection_set_local_address(struct evhttp_connection *evcon, const char *address)
{
	struct et_http_client *client = et_client_side(evcon);
	if (client == NULL)
		return;
	char *copy = address ? et_strdup(address) : NULL;
	et_free(client->options.local_address);
	client->options.local_address = copy;
	client->options.local_address_lost = address != NULL && copy == NULL;
}

void
evhttp_connection_set_local_port(struct evhttp_connection *evcon, ev_uint16_t port)
{
	struct et_http_client *client = et_client_side(evcon);
	if (client != NULL)
		client->options.local_port = port;
}

void
evhttp_connection_set_retries(struct evhttp_connection *evcon, int retries)
{
	struct et_http_client *client = et_client_side(evcon);
	if (client != NULL)
		client->options.max_retries = retries;
}

void
evhttp_connection_set_initial_retry_tv(struct evhttp_connection *evcon, const struct timeval *delay)
{
	struct et_http_client *client = et_client_side(evcon);
	if (client != NULL)
		client->options.first_retry = delay ? *delay : (struct timeval){ 0 };
}

void
evhttp_connection_set_connect_timeout_tv(struct evhttp_connection *evcon,
                                         const struct timeval *timeout)
{
	struct et_http_client *client = et_client_side(evcon);
	if (client == NULL)
		return;
	client->options.timeout = timeout ? *timeout : (struct timeval){ 0 };
	client->options.has_connect_timeout = true;
	et_client_apply_connect_timeout(evcon);
}
