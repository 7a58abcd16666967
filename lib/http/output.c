/* A message counts as written only when the socket has all of it. A filter calls back sooner, once
 * it has handed the bytes down, so then the output of the bottom layer is watched too. A filter may
 * also call back from inside an append, which must wait until the message is whole:
 *
 *   IDLE --begin--> APPENDING --end--> IDLE
 *                   APPENDING --write callback--> CALLBACK_DUE --end, and the callback later-->
 * IDLE */
#include "http/output.h"

#include <event2/buffer.h>

#include "http/bufferevent.h"
#include "stream/unsent.h"

bool
et_http_has_unsent(const struct evhttp_connection *conn)
{
	return et_stream_has_unsent(conn->bev);
}

void
et_http_drop_output(struct evhttp_connection *conn)
{
	et_stream_drop_unsent(conn->bev);
}

void
et_http_report_drained_later(struct evhttp_connection *conn)
{
	bufferevent_trigger(conn->bev, EV_WRITE, ET_HTTP_LATER);
}

/* A peer owes nothing while it is being written to. */
static void
restart_read_timeout(struct evhttp_connection *conn)
{
	if ((conn->bev->enabled & EV_READ) && evutil_timerisset(&conn->bev->timeout_read))
		bufferevent_enable(conn->bev, EV_READ);
}

static void
bottom_changed(struct evbuffer *output, const struct evbuffer_cb_info *change, void *arg)
{
	struct evhttp_connection *conn = arg;
	if (change->n_deleted > 0)
		restart_read_timeout(conn);
	if (evbuffer_get_length(output) == 0)
		et_http_report_drained_later(conn);
}

static void
watch_bottom(struct evhttp_connection *conn)
{
	struct bufferevent *bottom = et_http_bottom_of(conn->bev);
	if (bottom == conn->bev || conn->bottom_watch != NULL)
		return;
	conn->bottom_watch = evbuffer_add_cb(bottom->output, bottom_changed, conn);
	if (conn->bottom_watch == NULL)
		conn->role->fail(conn, EVREQ_HTTP_BUFFER_ERROR);
}

void
et_http_stop_watching_output(struct evhttp_connection *conn)
{
	if (conn->bottom_watch != NULL)
		evbuffer_remove_cb_entry(et_http_bottom_of(conn->bev)->output, conn->bottom_watch);
	conn->bottom_watch = NULL;
}

void
et_http_output_was_written(struct evhttp_connection *conn)
{
	if (conn->output != ET_OUTPUT_IDLE) {
		conn->output = ET_OUTPUT_CALLBACK_DUE;
	} else if (et_http_on_worker(conn->lock)) {
		et_http_report_drained_later(conn);
	} else if (et_http_has_unsent(conn)) {
		watch_bottom(conn);
	} else {
		restart_read_timeout(conn);
		conn->role->drained(conn);
	}
}

void
et_http_begin_output(struct evhttp_connection *conn)
{
	if (conn->output == ET_OUTPUT_IDLE)
		conn->output = ET_OUTPUT_APPENDING;
	et_http_set_callbacks(conn);
}

void
et_http_end_output(struct evhttp_connection *conn)
{
	/* Not before: with nothing to write, that would ask the poller for room. */
	if (!(conn->bev->enabled & EV_WRITE) && bufferevent_enable(conn->bev, EV_WRITE) != 0)
		bufferevent_trigger_event(conn->bev, BEV_EVENT_WRITING | BEV_EVENT_ERROR,
		                          ET_HTTP_LATER);
	if (conn->output == ET_OUTPUT_CALLBACK_DUE)
		et_http_report_drained_later(conn);
	conn->output = ET_OUTPUT_IDLE;
}
