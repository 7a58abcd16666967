/* A streamed reply whose program makes each piece when the one before has been written.
 *
 * With TCP_NODELAY each piece is a packet, which can cost twice what libevent's default sockets do.
 * So while the pieces follow one another promptly, Nagle's algorithm is let join them. Setting the
 * option again, when the run ends, sends what was held back.
 *
 *   APART --a prompt piece asks for another--> JOINED, or LEFT_ALONE if the option is not set
 *   either --a piece is slow, or none follows--> APART */
#include "http/server/server.h"

#include "http/bufferevent.h"
#include "http/output.h"
#include "sys/clock.h"
#include "sys/socket.h"

enum { PROMPT_NS = 1000000 };

static void
begin_run(struct evhttp_connection *conn)
{
	bool is_joined = !et_base_classic_io(conn->bev->ev_base) &&
	                 et_socket_suspend_no_delay(bufferevent_getfd(conn->bev));
	et_server_side(conn)->pieces = is_joined ? ET_PIECES_JOINED : ET_PIECES_LEFT_ALONE;
}

void
et_http_end_run_of_pieces(struct evhttp_connection *conn)
{
	if (et_server_side(conn)->pieces == ET_PIECES_JOINED)
		et_http_set_no_delay(conn->bev->ev_base, bufferevent_getfd(conn->bev));
	et_server_side(conn)->pieces = ET_PIECES_APART;
}

static bool
awaits_drain(const struct evhttp_connection *conn)
{
	struct evhttp_request *req = TAILQ_FIRST(&conn->requests);
	return req != NULL && et_reply_of(req)->drained_cb != NULL;
}

void
et_http_ask_for_piece(struct evhttp_connection *conn, struct et_http_reply *reply)
{
	void (*drained_cb)(struct evhttp_connection *, void *) = reply->drained_cb;
	void *arg = reply->drained_arg;
	reply->drained_cb = NULL;
	int64_t asked_ns = et_clock_ns(ET_CLOCK_PRECISE);
	ET_HTTP_CALL_PROGRAM(conn, drained_cb, drained_cb(conn, arg));
	if (conn->freed)
		return;

	if (!et_http_has_unsent(conn) || !(conn->bev->enabled & EV_WRITE) ||
	    et_http_was_taken_over(conn) || et_clock_ns(ET_CLOCK_PRECISE) - asked_ns >= PROMPT_NS)
		et_http_end_run_of_pieces(conn);
	else if (et_server_side(conn)->pieces == ET_PIECES_APART && awaits_drain(conn))
		begin_run(conn);
}
