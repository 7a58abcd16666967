/* How a server closes a connection so that the client keeps its last reply (RFC 9112 §9.6, §9.8).
 *
 * Closing a socket with input unread, or before more comes, resets the connection and discards what
 * has yet to be sent. So if the client may still be sending, the socket lingers: the connection is
 * freed as usual, and a duplicate of its descriptor is closed gracefully, in the background. */
#include "http/server/server.h"

#include <event2/buffer.h>
#include <eventail.h>

#include "event/free_hook.h"
#include "http/input.h"
#include "http/server/upgrade.h"
#include "stream/background_close.h"
#include "sys/alloc.h"
#include "sys/socket.h"

static const struct timeval close_timeout = { 5, 0 };

/* Lingering */

struct et_http_lingering {
	TAILQ_ENTRY(et_http_lingering) link;
	struct evhttp *server;
	struct bufferevent *bev;
	struct et_free_hook free_hook; /* A server with no connections may outlive its base. */
};

static void
free_lingering(struct et_free_hook *free_hook)
{
	struct et_http_lingering *lingering =
		ET_CONTAINER_OF(free_hook, struct et_http_lingering, free_hook);
	TAILQ_REMOVE(&lingering->server->lingering, lingering, link);
	lingering->server->lingering_count--;
	et_http_drain_note_departure(lingering->server);
	bufferevent_replacefd(lingering->bev, -1); /* Now, since the descriptor may be needed. */
	bufferevent_free(lingering->bev);
	et_free(lingering);
}

static void
stop_lingering(struct et_http_lingering *lingering)
{
	et_free_hook_remove(bufferevent_get_base(lingering->bev), &lingering->free_hook);
	free_lingering(&lingering->free_hook);
}

static void
on_lingered(struct bufferevent *bev, int error, void *lingering)
{
	if (error != ECANCELED) /* That comes from free_lingering. */
		stop_lingering(lingering);
}

/* A plain bufferevent on a duplicate of the socket under `bev`, or NULL. */
static struct bufferevent *
duplicate_socket(struct bufferevent *bev)
{
	et_socket_t fd = et_socket_duplicate(bufferevent_getfd(bev));
	if (fd < 0)
		return NULL;
	struct bufferevent *duplicate = bufferevent_socket_new(bufferevent_get_base(bev), fd, 0);
	if (duplicate == NULL)
		et_socket_close(fd);
	return duplicate;
}

void
et_http_linger(struct evhttp *http, struct bufferevent *bev)
{
	struct event_base *base = bufferevent_get_base(bev);
	struct et_http_lingering *lingering =
		et_base_classic_io(base) ? NULL : et_malloc(sizeof *lingering);
	if (lingering == NULL || (lingering->bev = duplicate_socket(bev)) == NULL) {
		et_free(lingering);
		return;
	}
	lingering->server = http;
	TAILQ_INSERT_TAIL(&http->lingering, lingering, link);
	http->lingering_count++;
	lingering->free_hook.fn = free_lingering;
	et_free_hook_add(base, &lingering->free_hook);
	if (et_stream_close_in_background(lingering->bev, &close_timeout, on_lingered, lingering) !=
	    0)
		stop_lingering(lingering);
}

bool
et_http_close_oldest_lingering(struct evhttp *http)
{
	struct et_http_lingering *oldest = TAILQ_FIRST(&http->lingering);
	if (oldest != NULL)
		stop_lingering(oldest);
	return oldest != NULL;
}

/* Closing */

bool
et_http_plan_close(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct et_http_server_connection *side = et_server_side(conn);
	const struct et_http_reply *reply = et_reply_of(req);
	if (reply->is_early)
		side->late_input = ET_LATE_INPUT_LIKELY;
	else /* One that expects the close sends no more, which spares most closes a system call. */
		side->late_input =
			reply->client_keeps_alive ? ET_LATE_INPUT_POSSIBLE : ET_LATE_INPUT_NONE;
	return !side->is_plain_socket && reply->framing == ET_FRAMING_RAW &&
	       evhttp_find_header(req->output_headers, "Content-Length") == NULL;
}

static bool
client_may_be_sending(const struct evhttp_connection *conn)
{
	const struct et_http_server_connection *side = et_server_side(conn);
	if (et_http_input_has_ended(conn) || side->over_limit)
		return false;
	if (side->late_input == ET_LATE_INPUT_LIKELY || evbuffer_get_length(conn->bev->input) > 0)
		return true;
	return side->late_input == ET_LATE_INPUT_POSSIBLE &&
	       !et_base_classic_io(conn->bev->ev_base) &&
	       et_socket_peek(bufferevent_getfd(conn->bev), &(char){ 0 }, 1) > 0;
}

static void
close_socket(struct bufferevent *bev, int error, void *arg)
{
	struct evhttp_connection *conn = arg;
	if (error == 0 && client_may_be_sending(conn))
		et_http_linger(et_server_side(conn)->server, bev);
	evhttp_connection_free(conn);
}

void
et_http_close(struct evhttp_connection *conn, bool ends_body)
{
	if (!ends_body || eventail_bufferevent_close(conn->bev, EVENTAIL_CLOSE_SENDING,
	                                             &close_timeout, close_socket, conn) != 0)
		close_socket(conn->bev, 0, conn);
}
