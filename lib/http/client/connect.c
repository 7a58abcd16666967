/* Getting a client connected. The connector (stream/socket/connector.c) looks the name up and goes
 * through its addresses. This file gives it a new socket for each attempt, and runs it again, after
 * a delay that doubles, if the program asked for retries.
 *
 * An attempt lasts until the bufferevent reports BEV_EVENT_CONNECTED, so its timeout covers a TLS
 * handshake too. */
#include "http/client/connection.h"

#include "http/bufferevent.h"
#include "stream/socket/connector.h"
#include "sys/clock.h"

enum { DEFAULT_FIRST_RETRY_S = 2, LONGEST_RETRY_S = 3600 };

static const struct timeval at_once = { 0 };

static void
free_connector(struct et_http_client *client)
{
	et_connector_free(client->connector);
	client->connector = NULL;
}

/* One attempt */

static bool
binds(const struct et_connect_options *options)
{
	return options->family != AF_UNIX &&
	       (options->local_address != NULL || options->local_port != 0);
}

static et_socket_t
open_socket(const struct et_connect_options *options, int family)
{
	if (options->local_address_lost)
		return -ENOMEM;
	if (!binds(options))
		return et_socket_open(family, SOCK_STREAM, ET_SOCKET_OURS);
	return et_open_bound_socket(options->local_address, options->local_port, family);
}

int
et_client_check_local_address(const struct evhttp_connection *conn)
{
	const struct et_connect_options *options = &et_client_side(conn)->options;
	if (!binds(options))
		return 0;
	et_socket_t fd = open_socket(options, AF_UNSPEC);
	if (fd < 0)
		return fd;
	et_socket_close(fd);
	return 0;
}

/* Why a call on the bufferevent has just failed. One that takes no socket gives no reason. */
static int
bufferevent_error(void)
{
	return et_socket_error() != 0 ? -et_socket_error() : -ENOTSOCK;
}

static void
begin_attempt(struct evhttp_connection *conn, const struct sockaddr *address, socklen_t len)
{
	et_http_reset_bufferevent(conn);
	conn->peer_size = len;
	memcpy(&conn->peer, address, len);
}

/* Giving the bufferevent a new descriptor is what restarts TLS. */
static int
await_connect(struct evhttp_connection *conn, et_socket_t fd)
{
	if (conn->peer.ss_family != AF_UNIX)
		et_http_set_no_delay(et_base_or_current(conn->base), fd);
	if (bufferevent_setfd(conn->bev, fd) != 0 && bufferevent_getfd(conn->bev) != fd) {
		int err = bufferevent_error();
		et_socket_close(fd);
		return err;
	}
	if (bufferevent_socket_connect(conn->bev, NULL, 0) != 0)
		return bufferevent_error();
	et_http_set_callbacks(conn);
	return 0;
}

static et_socket_t
open_for_owner(void *conn, int family)
{
	return open_socket(&et_client_side(conn)->options, family);
}

static int
attempt(void *conn, const struct sockaddr *address, socklen_t len)
{
	begin_attempt(conn, address, len);
	et_socket_t fd = open_for_owner(conn, address->sa_family);
	if (fd < 0)
		return fd;
	int err = et_socket_connect(fd, address, len);
	if (err == 0 || err == -EINPROGRESS)
		return await_connect(conn, fd);
	et_socket_close(fd);
	return err;
}

static int
adopt(void *conn, et_socket_t fd, const struct sockaddr *address, socklen_t len)
{
	begin_attempt(conn, address, len);
	return await_connect(conn, fd);
}

/* A local port serves one socket at a time, and a slow TLS handshake is no reason for another. */
static struct event_base *
race_base(void *owner)
{
	struct evhttp_connection *conn = owner;
	if (et_client_side(conn)->options.local_port != 0 || et_stream_socket_is_known(conn->bev) ||
	    et_stream_socket_is_connected(conn->bev))
		return NULL;
	return et_base_or_current(conn->base);
}

void
et_client_connect_event(struct evhttp_connection *conn, short what)
{
	struct et_http_client *client = et_client_side(conn);
	int err = et_socket_error();
	if (what & BEV_EVENT_CONNECTED) {
		free_connector(client);
		client->retries = 0;
		client->peer_has_answered = true;
		et_client_connected(conn);
	} else if (et_stream_socket_is_connected(conn->bev)) {
		/* The handshake failed, and would again. */
		et_client_unreachable(conn, err, et_client_stream_failure(conn, err));
	} else {
		et_connector_try_next(client->connector, err);
	}
}

/* When every address has failed */

static struct timeval
retry_delay(const struct et_http_client *client)
{
	const struct timeval *first = &client->options.first_retry;
	const int64_t longest = LONGEST_RETRY_S * ET_US_PER_S;
	int64_t us = DEFAULT_FIRST_RETRY_S * ET_US_PER_S;
	if (evutil_timerisset(first))
		us = ET_MIN(first->tv_sec, LONGEST_RETRY_S) * ET_US_PER_S + first->tv_usec;
	for (int i = 0; i < client->retries && us > 0 && us < longest; i++)
		us *= 2;
	us = ET_MIN(us, longest);
	return (struct timeval){ us / ET_US_PER_S, us % ET_US_PER_S };
}

static void
report_refusal(struct evhttp_connection *conn)
{
	et_client_refused(conn, et_client_side(conn)->refusal);
}

static void
failed(void *owner, int err, bool may_pass)
{
	struct evhttp_connection *conn = owner;
	struct et_http_client *client = et_client_side(conn);
	et_http_reset_bufferevent(conn);
	if (!may_pass) {
		et_client_unreachable(conn, err, et_client_connect_failure(err));
	} else if (client->options.max_retries < 0 ||
	           client->retries < client->options.max_retries) {
		struct timeval delay = retry_delay(client);
		client->retries += client->retries < INT32_MAX;
		et_http_timer_set(&client->timer, &delay, et_client_connect);
	} else {
		/* A Unix socket refuses at once, but programs expect to hear of it from the loop.
		 */
		client->refusal = err;
		et_http_timer_set(&client->timer, &at_once, report_refusal);
	}
}

/* The lookup */

static void
report_no_address(struct evhttp_connection *conn)
{
	int result = bufferevent_socket_get_dns_error(conn->bev);
	struct et_client_failure failure = { EVENTAIL_HTTP_BAD_NAME, evutil_gai_strerror(result) };
	if (conn->address == NULL)
		failure = (struct et_client_failure){ EVENTAIL_HTTP_UNREACHABLE,
			                              "there is no address" };
	else if (result == EVUTIL_EAI_MEMORY)
		failure = et_client_connect_failure(ENOMEM);
	et_client_unreachable(conn, EHOSTUNREACH, failure);
}

static void
looked_up(void *owner, int result)
{
	struct evhttp_connection *conn = owner;
	struct et_http_client *client = et_client_side(conn);
	et_stream_set_dns_error(conn->bev, result);
	if (result == 0)
		et_connector_try_all(client->connector);
	else if (result ==
	         EVUTIL_EAI_CANCEL) /* If the base is being freed, the timer never fires. */
		et_http_timer_set(&client->timer, &at_once, report_no_address);
	else
		report_no_address(conn);
}

static void
hold(void *conn)
{
	et_http_enter(conn);
}

static void
release(void *conn)
{
	et_http_leave(conn);
}

/* Starting and stopping */

void
et_client_apply_connect_timeout(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	if (client->connector != NULL)
		et_connector_set_timeout(client->connector, et_base_or_current(conn->base),
		                         client->options.timeout);
}

static bool
replace_connector(struct evhttp_connection *conn)
{
	static const struct et_connector_ops ops = { hold,      release,        looked_up, attempt,
		                                     race_base, open_for_owner, adopt,     failed };
	struct et_http_client *client = et_client_side(conn);
	free_connector(client);
	client->connector = et_connector_new(&ops, conn);
	et_client_apply_connect_timeout(conn);
	return client->connector != NULL;
}

static void
connect_to_peer(struct evhttp_connection *conn)
{
	if (!replace_connector(conn)) {
		et_client_unreachable(conn, ENOMEM, et_client_connect_failure(ENOMEM));
		return;
	}
	struct et_connector *connector = et_client_side(conn)->connector;
	et_connector_set_address(connector, (struct sockaddr *)&conn->peer, conn->peer_size);
	et_connector_try_all(connector);
}

enum { LITERAL_ROOM = 80 }; /* For an IPv6 address with a zone. */

/* A URI gives an IPv6 host in brackets. */
static const char *
without_brackets(const char *host, char room[static LITERAL_ROOM])
{
	size_t len = strlen(host);
	if (len < 2 || len >= LITERAL_ROOM || host[0] != '[' || host[len - 1] != ']' ||
	    strchr(host, ':') == NULL)
		return host;
	room[len - 2] = '\0';
	return memcpy(room, host + 1, len - 2);
}

static void
connect_by_name(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	const struct evutil_addrinfo hints = { .ai_family = client->options.family,
		                               .ai_socktype = SOCK_STREAM,
		                               .ai_protocol = IPPROTO_TCP };
	if (!replace_connector(conn)) {
		looked_up(conn, EVUTIL_EAI_MEMORY);
		return;
	}
	et_stream_set_dns_error(conn->bev, 0);
	char room[LITERAL_ROOM];
	et_connector_look_up(client->connector, client->options.dns, &hints,
	                     without_brackets(conn->address, room), conn->port);
}

/* With EVHTTP_CON_REUSE_CONNECTED_ADDR a name is looked up once. All its addresses are tried until
 * one has answered, and from then on only that one. */
void
et_client_connect(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	et_assert(client->state == ET_CLIENT_CONNECTING);
	et_http_reset_bufferevent(conn);
	bool reuses = client->flags & EVHTTP_CON_REUSE_CONNECTED_ADDR;
	client->peer_has_answered &= reuses;

	if (client->options.family == AF_UNIX || client->peer_has_answered) {
		connect_to_peer(conn);
	} else if (reuses && client->connector != NULL) {
		et_client_apply_connect_timeout(conn);
		et_connector_try_all(client->connector);
	} else if (conn->address != NULL) {
		connect_by_name(conn);
	} else {
		report_no_address(conn);
	}
}

void
et_client_stop_connecting(struct evhttp_connection *conn)
{
	struct et_http_client *client = et_client_side(conn);
	et_http_timer_clear(&client->timer);
	client->retries = 0;
	if (client->connector != NULL && (conn->freed || !et_connector_stop(client->connector)))
		free_connector(client);
}
