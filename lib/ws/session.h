/* A WebSocket session, for the files of this folder. session.c explains its states. Unless noted,
 * every call here needs the bufferevent's lock. */
#ifndef ET_WS_SESSION_H
#define ET_WS_SESSION_H

#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>
#include <event2/ws.h>
#include <eventail.h>

#include "event/defer.h"
#include "http/server/upgrade.h"
#include "ws/reader.h"

enum et_ws_state { ET_WS_CONNECTING, ET_WS_OPEN, ET_WS_FLUSHING, ET_WS_CLOSING, ET_WS_CLOSED };

enum et_ws_input {
	ET_WS_INPUT_OPEN,
	ET_WS_INPUT_CLOSE_FRAME, /* The peer has sent one, but the stream has not ended. */
	ET_WS_INPUT_ENDED,       /* Nothing more can be read. */
};

struct evws_connection {
	struct et_http_session http; /* A client's has only its `bev`. */
	struct et_ws_client *client; /* NULL on a server. */
	enum et_ws_state state;
	enum et_ws_input input;
	bool threadsafe;
	bool paused; /* Reading is off, because too much output is waiting. */

	/* Only the loop's thread changes these two, so it may read them without the lock. */
	bool advancing;
	bool freed; /* By the program, while advancing. The memory goes when that ends. */

	struct et_ws_reader reader;
	size_t last_message_len;
	size_t charged;                    /* To the server's memory budget. */
	int64_t queued;                    /* All the output so far. */
	struct et_ws_keepalive *keepalive; /* NULL unless the program asked. */

	/* Why it is ending. The first cause stands. */
	bool has_cause;
	uint16_t close_code;
	char *close_reason; /* May be NULL. */

	ws_on_msg_cb on_message;
	void *message_arg;
	ws_on_close_cb on_close;
	void *close_arg;

	struct evbuffer_cb_entry *output_watch;
	struct et_deferred later;
	struct event deadline;     /* For progress while flushing. */
	struct event block_expiry; /* For the block that a large message left. */
};

/* session.c */

/* Has the loop do whatever the session's state calls for. */
void et_ws_advance_later(struct evws_connection *ws);

/* Making one, which needs no lock. It is attached once it has its bufferevent, and opened once the
 * handshake is done. */
struct evws_connection *et_ws_new(ws_on_msg_cb on_message, void *arg, int options);
void et_ws_attach(struct evws_connection *ws);
void et_ws_open(struct evws_connection *ws);

/* For BEV_OPT_THREADSAFE. 0 or -errno. */
int et_ws_enable_locking(struct bufferevent *bev);

/* Closes for a fault, with a close frame if the session is open. */
void et_ws_fail(struct evws_connection *ws, enum et_ws_code code);

void et_ws_on_close_frame(struct evws_connection *ws, struct et_span payload);

/* Ends the session with no close frame. */
void et_ws_give_up(struct evws_connection *ws, const char *reason);

/* While it is on, the session advances whenever output reaches the socket. */
void et_ws_watch_output(struct evws_connection *ws, bool on);

/* send.c */

/* The output that waits, in all layers. */
size_t et_ws_unsent(const struct evws_connection *ws);

/* All of it or nothing, in any state. */
bool et_ws_append_frame(struct evws_connection *ws, enum et_ws_opcode opcode,
                        struct et_span payload);

/* It takes the lock itself. 0, -EPIPE if the session is closing, or -ENOMEM, which closes it. */
int et_ws_send_frame(struct evws_connection *ws, enum et_ws_opcode opcode, struct et_span payload);

/* receive.c */

/* Gives the program this turn's messages. Call it without the lock. It returns with the lock held,
 * unless the program has freed the session. */
void et_ws_deliver(struct evws_connection *ws);

void et_ws_pause_reading(struct evws_connection *ws, bool paused);

/* keepalive.c, for the loop's thread and without the lock */

/* Only for a session that has a keepalive. */
void et_ws_note_input(struct evws_connection *ws);
void et_ws_stop_keepalive(struct evws_connection *ws);

/* client.c */

void et_ws_draw_mask(struct et_ws_client *client, uint8_t mask[static 4]);

/* What is sent while ET_WS_CONNECTING. */
struct evbuffer *et_ws_early_frames(const struct et_ws_client *client);

/* Also abandons the handshake. Without the lock. */
void et_ws_client_free(struct et_ws_client *client);

#endif
