/* A server's connection: the shared part, and what only a server has. What belongs to one exchange
 * is in its request's `reply`. */
#ifndef ET_HTTP_SERVER_CONNECTION_H
#define ET_HTTP_SERVER_CONNECTION_H

#include "http/connection.h"
#include "http/server/budget.h"
#include "http/timer.h"

/* exchange.c has the diagram, and is the only file that changes it. */
enum et_exchange_state {
	ET_EXCHANGE_RECEIVING,
	ET_EXCHANGE_HELD,
	ET_EXCHANGE_STREAMING,
	ET_EXCHANGE_SENDING,
	ET_EXCHANGE_CLOSING,
};

/* What the client may still send while its connection closes. */
enum et_late_input { ET_LATE_INPUT_NONE, ET_LATE_INPUT_POSSIBLE, ET_LATE_INPUT_LIKELY };

/* slow.c */
enum et_progress_kind { ET_PROGRESS_NONE, ET_PROGRESS_OF_UPLOAD, ET_PROGRESS_OF_REPLY };

struct et_http_progress {
	enum et_progress_kind kind;
	int64_t since_ms;        /* When the window began. */
	int64_t moved, at_start; /* Bytes by now and by then, from any origin. */

	/* Of a reply */
	struct evbuffer *output; /* The bottom layer's. */
	struct evbuffer_cb_entry *watch;
	int64_t written, sampled_ms;
};

/* pipeline.c has the diagram, and is the only file that changes it. */
struct et_http_pipeline {
	enum {
		ET_PIPELINE_APART,
		ET_PIPELINE_POSSIBLE,
		ET_PIPELINE_SHARING,
		ET_PIPELINE_UNSENT
	} state;
	int active_at_start; /* Of the run: the base's active events. */
	int64_t started_ns;
	size_t input_at_start;
};

struct et_http_server_connection {
	struct evhttp_connection shared;
	struct evhttp *server;
	TAILQ_ENTRY(et_http_server_connection) link;

	enum et_exchange_state state;
	bool broken;          /* Nothing more may be written, so the reply can only be abandoned. */
	bool over_limit;      /* It came when the server was full, and only gets a 503. */
	bool is_plain_socket; /* The program did not make the bufferevent. */
	bool is_draining;     /* Its next reply is its last. */
	struct et_http_account account;
	struct et_http_progress progress;
	struct et_http_pipeline pipeline;

	/* idle.c */
	enum {
		ET_BUSY,
		ET_IDLE_WHEN_NEW,
		ET_IDLE_AFTER_REPLY
	} idleness; /* Unless busy, it is queued. */
	TAILQ_ENTRY(et_http_server_connection) idle_link;
	int64_t idle_since_ns;
	struct et_http_timer head_deadline;

	/* disconnect.c */
	struct et_http_timer disconnect_check;

	/* pieces.c */
	enum { ET_PIECES_APART, ET_PIECES_JOINED, ET_PIECES_LEFT_ALONE } pieces;

	/* close.c */
	enum et_late_input late_input;
};

static inline struct et_http_server_connection *
et_server_side(const struct evhttp_connection *conn)
{
	et_assert(conn->role->side == ET_HTTP_SERVER);
	return (struct et_http_server_connection *)conn;
}

static inline enum et_exchange_state
et_exchange_state(const struct evhttp_connection *conn)
{
	return et_server_side(conn)->state;
}

/* Whether the program has made its last call for this reply. */
static inline bool
et_exchange_reply_has_ended(const struct evhttp_connection *conn)
{
	return et_exchange_state(conn) >= ET_EXCHANGE_SENDING;
}

/* connection.c */

/* Serves a new socket through `bev`, which has no descriptor yet and may be NULL. It owns both even
 * on failure. */
void et_http_serve(struct evhttp *http, struct bufferevent *bev, evutil_socket_t fd,
                   const struct sockaddr *peer, socklen_t peer_size);

/* exchange.c: a call for each way in which the state changes. */

/* Waits for a request. */
void et_exchange_begin(struct evhttp_connection *conn);

/* Makes the request, which is queued. NULL, with the connection freed, for lack of memory. */
struct evhttp_request *et_exchange_add_request(struct evhttp_connection *conn);

/* The request is whole. If no reply has begun, it is now held. */
void et_exchange_hold(struct evhttp_connection *conn);

void et_exchange_begin_stream(struct evhttp_connection *conn, struct evhttp_request *req);

/* The stream that has begun was only an interim status, and the reply starts again. */
void et_exchange_restart_reply(struct evhttp_connection *conn);

void et_exchange_end_reply(struct evhttp_connection *conn, struct evhttp_request *req);

/* The whole reply is written. */
void et_exchange_finish(struct evhttp_connection *conn);

/* The reply is only queued, but nobody awaits its writing. The caller reads on. */
void et_exchange_finish_early(struct evhttp_connection *conn);

/* The reply cannot be sent as it was meant. The reply call in progress, or the next, aborts it. */
void et_exchange_mark_broken(struct evhttp_connection *conn);

/* The same, and has the loop close the connection. */
void et_exchange_abort(struct evhttp_connection *conn);

/* Lets go of a request that the program still counts on, and tells it what it asked to hear. */
void et_exchange_report_failure(struct evhttp_connection *conn, struct evhttp_request *req,
                                enum evhttp_request_error error);

/* The same for any request that it has, and frees the connection. */
void et_exchange_drop(struct evhttp_connection *conn, enum evhttp_request_error error);

/* receive.c. The first four are for the role. */

void et_http_receive(struct evhttp_connection *conn);
void et_http_receive_head(struct evhttp_connection *conn, struct evhttp_request *req);
void et_http_dispatch(struct evhttp_connection *conn, struct evhttp_request *req);
void et_http_fail_request(struct evhttp_connection *conn, enum evhttp_request_error error);

/* The account's `evict`. */
void et_http_evict_request(struct et_http_account *account);

/* Takes no more of a request that has been answered early. */
void et_http_stop_receiving(struct evhttp_connection *conn, struct evhttp_request *req);

/* target.c. `conn` may be NULL. */

enum et_read_step et_http_take_request_line(struct evhttp_connection *conn,
                                            struct evhttp_request *req, struct et_span line);

/* idle.c */

/* From now, it is waiting for a request's head. */
void et_http_become_idle(struct evhttp_connection *conn, bool is_new);
void et_http_not_idle(struct evhttp_connection *conn);

/* Unless it is running, or the program has chosen a read timeout. */
void et_http_start_head_deadline(struct evhttp_connection *conn);

/* For a drain: if it is waiting for a request, it closes unless one begins soon. */
void et_http_close_when_idle(struct evhttp_connection *conn);

/* slow.c */

/* More of a body is awaited. */
void et_http_note_upload(struct evhttp_connection *conn);

/* It is not waiting on its peer any more. For the loop's thread. */
void et_http_forget_progress(struct evhttp_connection *conn);

/* pipeline.c */

/* Whether replies of earlier exchanges may still be in the output. */
static inline bool
et_pipeline_has_unsent(const struct evhttp_connection *conn)
{
	return et_server_side(conn)->pipeline.state >= ET_PIPELINE_SHARING;
}

/* A handler is about to run. */
void et_pipeline_note_handler(struct evhttp_connection *conn);

/* After reading. True if the exchange has ended early, and the next request is to be read now. */
bool et_pipeline_advance(struct evhttp_connection *conn);

/* Writes the replies of a run that is under way, which ends it. */
void et_pipeline_write(struct evhttp_connection *conn);
void et_pipeline_note_drained(struct evhttp_connection *conn);

/* Has the loop read the input that is waiting. */
void et_pipeline_read_on(struct evhttp_connection *conn, bool after_run);

/* pieces.c. Each is for when the output has drained. */

/* Calls the reply's drained callback, which is set. */
void et_http_ask_for_piece(struct evhttp_connection *conn, struct et_http_reply *reply);

/* No piece follows at once. */
void et_http_end_run_of_pieces(struct evhttp_connection *conn);

/* disconnect.c */

void et_http_client_event(struct evhttp_connection *conn, short what);

/* A reply has begun or ended, or the program wants to hear of the client leaving. */
void et_http_watch_client(struct evhttp_connection *conn);

/* Reading may have been turned off. */
void et_http_check_disconnect_later(struct evhttp_connection *conn);

/* close.c */

/* Notes how to close after the reply to `req`, and says whether the close is what ends its body. */
bool et_http_plan_close(struct evhttp_connection *conn, struct evhttp_request *req);

/* Frees a connection whose last reply is written. If only the close ends the body, each layer first
 * sends its own ending, such as close_notify, and the loop frees it. */
void et_http_close(struct evhttp_connection *conn, bool ends_body);

/* reply_head.c */

/* Chooses the framing and whether the connection lasts, adds the automatic headers, and appends the
 * head to the output. 0 or -ENOMEM. */
int et_http_write_reply_head(struct evhttp_connection *conn, struct evhttp_request *req,
                             bool streamed);

/* Heeds a late edit of the request's Connection header that asks for a close. */
void et_http_recheck_keep_alive(struct evhttp_connection *conn, struct evhttp_request *req);

/* reply.c */

/* Sets the status. On failure the reply that follows is dropped along with the connection. */
void et_http_set_status(struct evhttp_connection *conn, struct evhttp_request *req, int code,
                        const char *reason);

/* The connection for a whole reply that starts now. Otherwise NULL, having dealt with `req`. */
struct evhttp_connection *et_http_ready_for_whole(struct evhttp_request *req);

/* Sends a reply that has its status, with the output buffer as its body. */
void et_http_send_whole(struct evhttp_connection *conn, struct evhttp_request *req);

/* error_page.c */

void et_http_send_not_found(struct evhttp_request *req);

#endif
