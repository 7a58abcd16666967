#include "http/bufferevent.h"

#include <event2/buffer.h>
#include <eventail.h>

#include "http/input.h"
#include "http/output.h"
#include "stream/pace.h"
#include "sys/socket.h"

/* A layer may call these three from inside a worker's reply, and they then wait for the loop. */

static void
on_read(struct bufferevent *bev, void *arg)
{
	struct evhttp_connection *conn = arg;
	et_http_enter(conn);
	if (et_http_on_worker(conn->lock))
		et_http_read_later(conn);
	else
		conn->role->readable(conn);
	et_http_leave(conn);
}

static void
on_write(struct bufferevent *bev, void *arg)
{
	struct evhttp_connection *conn = arg;
	et_http_enter(conn);
	et_http_output_was_written(conn);
	et_http_leave(conn);
}

static void
on_event(struct bufferevent *bev, short what, void *arg)
{
	struct evhttp_connection *conn = arg;
	et_http_enter(conn);
	/* A peer that is being written to owes nothing yet; the write timeout covers that time. */
	if (what == (BEV_EVENT_READING | BEV_EVENT_TIMEOUT) && evbuffer_get_length(bev->output) > 0)
		bufferevent_enable(bev, EV_READ);
	else if (et_http_on_worker(conn->lock))
		bufferevent_trigger_event(bev, what, ET_HTTP_LATER);
	else
		conn->role->event(conn, what);
	et_http_leave(conn);
}

bool
et_http_peer_stopped_sending(short what)
{
	short cause = what & ~BEV_EVENT_READING;
	return cause == BEV_EVENT_EOF || (cause == BEV_EVENT_ERROR && et_socket_error() == 0);
}

bool
et_http_was_taken_over(const struct evhttp_connection *conn)
{
	const struct bufferevent *bev = conn->bev;
	return bev->readcb != on_read || bev->writecb != on_write || bev->errorcb != on_event ||
	       bev->cbarg != conn;
}

void
et_http_set_callbacks(struct evhttp_connection *conn)
{
	if (et_http_was_taken_over(conn))
		bufferevent_setcb(conn->bev, on_read, on_write, on_event, conn);
}

struct bufferevent *
et_http_bottom_of(struct bufferevent *bev)
{
	for (struct bufferevent *below; (below = bufferevent_get_underlying(bev)) != NULL;)
		bev = below;
	return bev;
}

bool
et_http_set_no_delay(struct event_base *base, evutil_socket_t fd)
{
	return !et_base_classic_io(base) && et_socket_set_option(fd, ET_OPTION_NO_DELAY, 1) == 0;
}

void
et_http_apply_timeouts(struct evhttp_connection *conn)
{
	if (conn->open)
		bufferevent_set_timeouts(conn->bev, &conn->read_timeout, &conn->write_timeout);
}

static void
remove_callbacks(struct evhttp_connection *conn)
{
	bufferevent_setcb(conn->bev, NULL, NULL, NULL, NULL);
	et_stream_expect(conn->bev, 0);
	et_http_stop_watching_output(conn);
}

/* The shutdown reaches the peer even if a forked child holds the socket too. */
static void
close_socket(struct bufferevent *bev)
{
	evutil_socket_t fd = bufferevent_getfd(bev);
	bufferevent_disable(bev, EV_READ | EV_WRITE);
	if (fd >= 0) {
		et_socket_shut_down_writing(fd);
		bufferevent_replacefd(bev, -1);
	}
}

void
et_http_reset_bufferevent(struct evhttp_connection *conn)
{
	remove_callbacks(conn);
	close_socket(conn->bev);
	bufferevent_set_timeouts(conn->bev, NULL, NULL);
	et_http_drop_output(conn);
	et_http_reset_input(conn);
}

struct bufferevent *
et_http_take_bufferevent(struct evhttp_connection *conn)
{
	struct bufferevent *bev = conn->bev;
	remove_callbacks(conn);
	conn->bev = NULL;
	return bev;
}

void
et_http_free_bufferevent(struct bufferevent *bev)
{
	close_socket(bev);
	bufferevent_free(bev);
}
