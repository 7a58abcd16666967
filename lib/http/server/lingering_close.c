/* How a server closes a connection so that the client keeps its last reply (RFC 9112 §9.6, §9.8).
 */
#include "http/server/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <eventail.h>
#include <fcntl.h>
#include <unistd.h>

#include "sys/alloc.h"

static const struct timeval patience = { 5, 0 };

/* A second descriptor for a socket whose connection is gone. Closing the last one with input
 * unread, or before more comes, would reset the connection and discard what has yet to be sent. */
struct et_http_lingerer {
	TAILQ_ENTRY(et_http_lingerer) link;
	struct evhttp *server;
	struct event readable, deadline;
	struct et_free_hook free_hook; /* A server with no connections may outlive its base. */
};

static void
destroy(struct et_free_hook *free_hook)
{
	struct et_http_lingerer *lingerer =
		ET_CONTAINER_OF(free_hook, struct et_http_lingerer, free_hook);
	evutil_socket_t fd = event_get_fd(&lingerer->readable);
	TAILQ_REMOVE(&lingerer->server->lingerers, lingerer, link);
	lingerer->server->lingerer_count--;
	event_del(&lingerer->readable);
	event_del(&lingerer->deadline);
	et_base_release_fd(event_get_base(&lingerer->readable), fd);
	event_debug_unassign(&lingerer->readable);
	event_debug_unassign(&lingerer->deadline);
	evutil_closesocket(fd);
	et_free(lingerer);
}

static void
dismiss(struct et_http_lingerer *lingerer)
{
	et_free_hook_remove(event_get_base(&lingerer->readable), &lingerer->free_hook);
	destroy(&lingerer->free_hook);
}

static void
discard_input(evutil_socket_t fd, short what, void *lingerer)
{
	char unwanted[16384];
	ssize_t count = recv(fd, unwanted, sizeof unwanted, MSG_DONTWAIT);
	if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
		dismiss(lingerer);
}

static void
lose_patience(evutil_socket_t fd, short what, void *lingerer)
{
	dismiss(lingerer);
}

void
et_http_linger(struct evhttp *http, struct bufferevent *bev)
{
	struct event_base *base = bufferevent_get_base(bev);
	struct et_http_lingerer *lingerer =
		et_base_classic_io(base) ? NULL : et_malloc(sizeof *lingerer);
	evutil_socket_t fd = lingerer ? fcntl(bufferevent_getfd(bev), F_DUPFD_CLOEXEC, 0) : -1;
	if (fd < 0) {
		et_free(lingerer);
		return;
	}
	lingerer->server = http;
	TAILQ_INSERT_TAIL(&http->lingerers, lingerer, link);
	http->lingerer_count++;
	lingerer->free_hook.fn = destroy;
	et_free_hook_add(base, &lingerer->free_hook);
	event_assign(&lingerer->readable, base, fd, EV_READ | EV_PERSIST, discard_input, lingerer);
	evtimer_assign(&lingerer->deadline, base, lose_patience, lingerer);
	et_event_make_internal(&lingerer->readable);
	et_event_make_internal(&lingerer->deadline);
	if (event_add(&lingerer->readable, NULL) != 0 ||
	    event_add(&lingerer->deadline, &patience) != 0)
		dismiss(lingerer);
}

bool
et_http_dismiss_lingerer(struct evhttp *http)
{
	struct et_http_lingerer *oldest = TAILQ_FIRST(&http->lingerers);
	if (oldest != NULL)
		dismiss(oldest);
	return oldest != NULL;
}

static bool
client_may_be_sending(const struct evhttp_connection *conn)
{
	if (conn->peer_done || conn->incoming.turned_away)
		return false;
	if (conn->incoming.answered_early || evbuffer_get_length(conn->bev->input) > 0)
		return true;
	/* One that expects the close sends no more, which spares most closes the system call. */
	return conn->incoming.client_would_stay && !et_base_classic_io(conn->bev->ev_base) &&
	       recv(bufferevent_getfd(conn->bev), &(char){ 0 }, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
}

static void
close_socket(struct bufferevent *bev, int error, void *arg)
{
	struct evhttp_connection *conn = arg;
	if (error == 0 && client_may_be_sending(conn))
		et_http_linger(conn->incoming.server, bev);
	evhttp_connection_free(conn);
}

void
et_http_hang_up(struct evhttp_connection *conn, bool ends_body)
{
	conn->incoming.broken = true;
	if (!ends_body || eventail_bufferevent_close(conn->bev, EVENTAIL_CLOSE_SENDING, &patience,
	                                             close_socket, conn) != 0)
		close_socket(conn->bev, 0, conn);
}
