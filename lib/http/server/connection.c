/* Making a connection for an accepted socket, and its part in the server. */
#include "http/server/server.h"

#include "http/bufferevent.h"
#include "http/input.h"
#include "sys/name_service.h"
#include "sys/text.h"
#include "wire/address.h"

enum { HOST_ROOM = 128 }; /* For an IPv6 address and its zone. */

/* The replies of a run have gone, and the exchange behind them is not yet sending. */
static void
resume_after_run(struct evhttp_connection *conn)
{
	et_pipeline_note_drained(conn);
	if (et_http_is_reading_head(&conn->reader))
		et_http_become_idle(conn, false);
	if (et_http_is_reading(&conn->reader) && et_http_input_has_ended(conn))
		et_http_read_later(conn);
}

static void
drained(struct evhttp_connection *conn)
{
	struct et_http_server_connection *side = et_server_side(conn);
	if (side->broken)
		return;
	if (et_unlikely(side->progress.kind == ET_PROGRESS_OF_REPLY))
		et_http_forget_progress(conn);
	if (et_pipeline_has_unsent(conn) && et_exchange_state(conn) != ET_EXCHANGE_SENDING)
		resume_after_run(conn);
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	if (req == NULL)
		return;
	if (et_reply_of(req)->drained_cb != NULL) {
		et_http_ask_for_piece(conn, et_reply_of(req));
		return;
	}
	if (et_unlikely(side->pieces != ET_PIECES_APART))
		et_http_end_run_of_pieces(conn);
	if (et_exchange_state(conn) == ET_EXCHANGE_SENDING)
		et_exchange_finish(conn);
}

static void
leave_server(struct evhttp_connection *conn)
{
	struct et_http_server_connection *side = et_server_side(conn);
	struct evhttp *http = side->server;
	et_pipeline_write(conn);
	et_http_not_idle(conn);
	et_http_forget_progress(conn);
	et_http_charge(http, &side->account, 0);
	TAILQ_REMOVE(&http->connections, side, link);
	http->open_count--;
	http->over_limit_count -= side->over_limit;
	et_http_drain_note_departure(http);
}

static void
clear_timers(struct evhttp_connection *conn)
{
	et_http_timer_clear(&et_server_side(conn)->head_deadline);
	et_http_timer_clear(&et_server_side(conn)->disconnect_check);
}

static void
paused(struct evhttp_connection *conn)
{
	et_http_forget_progress(conn);
	et_http_check_disconnect_later(conn);
}

static void
lending(struct evhttp_connection *conn)
{
	struct et_http_lock *lock = et_http_lock(conn->lock, ET_HTTP_ANY_THREAD);
	if (!et_http_on_worker(lock))
		et_pipeline_write(conn);
	et_http_unlock(lock);
}

static const struct et_http_role server_role = {
	.side = ET_HTTP_SERVER,
	.size = sizeof(struct et_http_server_connection),
	.first_line = et_http_take_request_line,
	.head = et_http_receive_head,
	.complete = et_http_dispatch,
	.readable = et_http_receive,
	.drained = drained,
	.event = et_http_client_event,
	.paused = paused,
	.lending = lending,
	.fail = et_http_fail_request,
	.stop = leave_server,
	.destroy = clear_timers,
};

/* Gives the port. */
static ev_uint16_t
name_peer(const struct sockaddr *peer, socklen_t size, char name[static HOST_ROOM])
{
	if (peer->sa_family == AF_INET) {
		const struct sockaddr_in *v4 = (const struct sockaddr_in *)peer;
		et_format_ipv4(&v4->sin_addr, name);
		return ntohs(v4->sin_port);
	}
	if (peer->sa_family == AF_INET6 && et_numeric_host(peer, size, name, HOST_ROOM))
		return ntohs(((const struct sockaddr_in6 *)peer)->sin6_port);
	*et_write_text(name, "localhost") = '\0';
	return 0;
}

/* A lingering socket counts against the limit, but gives its place up to a newcomer. */
static bool
make_room(struct evhttp *http)
{
	if (http->max_connections <= 0)
		return true;
	while (http->open_count - http->over_limit_count + http->lingering_count >=
	       http->max_connections) {
		if (!et_http_close_oldest_lingering(http))
			return false;
	}
	return true;
}

static void
join_server(struct evhttp_connection *conn, struct evhttp *http)
{
	struct et_http_server_connection *side = et_server_side(conn);
	side->server = http;
	side->head_deadline.conn = side->disconnect_check.conn = conn;
	side->account.evict = et_http_evict_request;
	side->is_draining = http->drain.state >= ET_DRAIN_WAITING;
	side->over_limit = !make_room(http);
	TAILQ_INSERT_TAIL(&http->connections, side, link);
	http->open_count++;
	http->over_limit_count += side->over_limit;

	conn->open = true;
	conn->limits = http->limits;
	conn->ext_method_cb = http->ext_method_cb;
	conn->read_timeout = http->read_timeout;
	conn->write_timeout = http->write_timeout;
	conn->read_timeout_chosen = http->read_timeout_chosen;
	if (evutil_timerisset(&http->read_timeout) || evutil_timerisset(&http->write_timeout))
		et_http_apply_timeouts(conn);
}

/* On failure it frees `bev` and closes `fd`. */
static struct evhttp_connection *
new_connection(struct evhttp *http, struct bufferevent *bev, evutil_socket_t fd,
               const struct sockaddr *peer, socklen_t peer_size)
{
	char name[HOST_ROOM];
	ev_uint16_t port = name_peer(peer, peer_size, name);
	struct evhttp_connection *conn = NULL;
	struct et_http_lock *lock;
	bufferevent_disable(bev, EV_WRITE);
	if (et_http_lock_new(bev, &lock) == 0 && bufferevent_setfd(bev, fd) == 0)
		conn = et_http_connection_new(&server_role, http->base, bev, name, port);
	if (conn == NULL) {
		if (bufferevent_getfd(bev) != fd)
			evutil_closesocket(fd);
		et_http_lock_free(lock);
		et_http_free_bufferevent(bev);
		return NULL;
	}
	conn->lock = lock;
	conn->peer_size = ET_MIN(peer_size, (socklen_t)sizeof conn->peer);
	memcpy(&conn->peer, peer, conn->peer_size);
	return conn;
}

void
et_http_serve(struct evhttp *http, struct bufferevent *bev, evutil_socket_t fd,
              const struct sockaddr *peer, socklen_t peer_size)
{
	bool is_plain_socket = bev == NULL;
	if (is_plain_socket &&
	    (bev = bufferevent_socket_new(et_base_or_current(http->base), -1, 0)) == NULL) {
		evutil_closesocket(fd);
		return;
	}
	struct evhttp_connection *conn = new_connection(http, bev, fd, peer, peer_size);
	if (conn == NULL)
		return;
	et_server_side(conn)->is_plain_socket = is_plain_socket;
	join_server(conn, http);
	et_http_start_head_deadline(conn);

	et_http_enter(conn);
	struct evhttp_request *req;
	if (!et_server_side(conn)->over_limit)
		et_exchange_begin(conn);
	else if ((req = et_exchange_add_request(conn)) != NULL)
		evhttp_send_error(req, HTTP_SERVUNAVAIL, NULL);
	et_http_leave(conn);
}

struct evhttp *
evhttp_connection_get_server(struct evhttp_connection *evcon)
{
	return evcon->role->side == ET_HTTP_SERVER ? et_server_side(evcon)->server : NULL;
}
