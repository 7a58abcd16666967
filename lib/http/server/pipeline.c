/* Pipelined replies that share a write.
 *
 * An exchange usually ends when its reply is written. But if the next request is already here, and
 * the program could not tell, it ends as soon as its handler returns, and the next handler runs.
 * Such a run stops after 4096 bytes of requests, 64 KiB of replies or a millisecond, and is then
 * written.
 *
 *   APART --a handler runs with more input waiting--> POSSIBLE --its exchange ends early--> SHARING
 *   SHARING --the run is over--> UNSENT --the output drains--> APART
 *
 * While SHARING, the replies so far are also written if the program frees the connection or asks
 * for its bufferevent. While UNSENT, they may be ahead of an exchange in any state. */
#include "http/server/server.h"

#include <event2/buffer.h>

#include "http/bufferevent.h"
#include "http/input.h"
#include "http/output.h"
#include "stream/own_writes.h"
#include "stream/pace.h"
#include "sys/clock.h"

enum { MOST_REQUEST_BYTES = 4096, MOST_REPLY_BYTES = 64 * 1024, LONGEST_RUN_NS = 1000000 };

static int
active_events(const struct evhttp_connection *conn)
{
	return event_base_get_num_events(conn->bev->ev_base, EVENT_BASE_COUNT_ACTIVE);
}

void
et_pipeline_note_handler(struct evhttp_connection *conn)
{
	struct et_http_pipeline *pipeline = &et_server_side(conn)->pipeline;
	size_t waiting = evbuffer_get_length(conn->bev->input);
	/* A filter has its own ideas of when output is written. */
	if (waiting == 0 || pipeline->state != ET_PIPELINE_APART ||
	    bufferevent_get_underlying(conn->bev) != NULL)
		return;
	*pipeline = (struct et_http_pipeline){ .state = ET_PIPELINE_POSSIBLE,
		                               .started_ns = et_clock_ns(ET_CLOCK_PRECISE),
		                               .input_at_start = waiting,
		                               .active_at_start = active_events(conn) };
}

/* Whether the handler that has just returned gave a reply whose writing nobody awaits. */
static bool
can_end_early(const struct evhttp_connection *conn)
{
	if (conn->freed || et_exchange_state(conn) != ET_EXCHANGE_SENDING ||
	    et_server_side(conn)->broken)
		return false;
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	const struct et_http_reply *reply = et_reply_of(req);
	return reply->is_own_memory && !reply->is_last && req->on_complete_cb == NULL &&
	       !et_response_opens_tunnel(req) && !et_http_was_taken_over(conn) &&
	       (conn->bev->enabled & EV_WRITE);
}

/* What a handler has activated runs before the next handler, and it may be the loop's exit. */
static bool
may_go_on(const struct evhttp_connection *conn)
{
	const struct et_http_pipeline *pipeline = &et_server_side(conn)->pipeline;
	size_t waiting = evbuffer_get_length(conn->bev->input);
	return waiting > 0 && pipeline->input_at_start - waiting < MOST_REQUEST_BYTES &&
	       evbuffer_get_length(conn->bev->output) < MOST_REPLY_BYTES &&
	       active_events(conn) == pipeline->active_at_start &&
	       !event_base_got_break(conn->bev->ev_base) &&
	       et_clock_ns(ET_CLOCK_PRECISE) - pipeline->started_ns < LONGEST_RUN_NS;
}

void
et_pipeline_write(struct evhttp_connection *conn)
{
	struct et_http_pipeline *pipeline = &et_server_side(conn)->pipeline;
	if (pipeline->state != ET_PIPELINE_SHARING || conn->bev == NULL)
		return;
	pipeline->state = ET_PIPELINE_UNSENT;
	et_stream_write_now(conn->bev);
}

bool
et_pipeline_advance(struct evhttp_connection *conn)
{
	struct et_http_pipeline *pipeline = &et_server_side(conn)->pipeline;
	if (pipeline->state != ET_PIPELINE_POSSIBLE && pipeline->state != ET_PIPELINE_SHARING)
		return false;
	if (can_end_early(conn) && may_go_on(conn)) {
		pipeline->state = ET_PIPELINE_SHARING;
		et_exchange_finish_early(conn);
		return !conn->freed;
	}
	if (pipeline->state == ET_PIPELINE_POSSIBLE)
		pipeline->state = ET_PIPELINE_APART;
	et_pipeline_write(conn);
	return false;
}

void
et_pipeline_note_drained(struct evhttp_connection *conn)
{
	et_assert(et_pipeline_has_unsent(conn));
	et_server_side(conn)->pipeline.state = ET_PIPELINE_APART;
}

void
et_pipeline_read_on(struct evhttp_connection *conn, bool after_run)
{
	/* A run has had this turn's share. A stream that is not reading would get no next turn. */
	if (!after_run || !(conn->bev->enabled & EV_READ) || !et_stream_read_again(conn->bev))
		et_http_read_later(conn);
}
