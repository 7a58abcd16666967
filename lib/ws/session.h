/* A WebSocket session, for the files of this folder. session.c explains its states. Unless noted,
 * every call here needs the bufferevent's lock. */
#ifndef ET_WS_SESSION_H
#define ET_WS_SESSION_H

#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>
#include <event2/ws.h>

#include "event/defer.h"
#include "http/server/upgrade.h"
#include "ws/reader.h"

enum et_ws_state { ET_WS_OPEN, ET_WS_FLUSHING, ET_WS_CLOSING, ET_WS_CLOSED };

enum et_ws_input {
	ET_WS_INPUT_OPEN,
	ET_WS_INPUT_CLOSE_FRAME, /* The peer has sent one, but the stream has not ended. */
	ET_WS_INPUT_ENDED,       /* Nothing more can be read. */
};

struct evws_connection {
	struct et_http_session http;
	enum et_ws_state state;
	enum et_ws_input input;
	bool threadsafe;
	bool paused; /* Reading is off, because too much output is waiting. */

	/* Only the loop's thread changes these two, so it may read them without the lock. */
	bool advancing;
	bool freed; /* By the program, while advancing. The memory goes when that ends. */

	struct et_ws_reader reader;
	size_t last_message_len;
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

/* Sends a close frame with `code`, if the session is open. */
void et_ws_close_locked(struct evws_connection *ws, unsigned code);

/* The peer has sent a close frame, to which `code` is the answer. */
void et_ws_on_close_frame(struct evws_connection *ws, unsigned code);

/* Ends the session with no close frame. */
void et_ws_give_up(struct evws_connection *ws);

/* While it is on, the session advances whenever output reaches the socket. */
void et_ws_watch_output(struct evws_connection *ws, bool on);

/* send.c */

/* The output that waits, in all layers. */
size_t et_ws_unsent(const struct evws_connection *ws);

/* All of it or nothing, in any state. */
bool et_ws_append_frame(struct evws_connection *ws, enum et_ws_opcode opcode,
                        struct et_span payload);

/* Only while open. It takes the lock itself. */
void et_ws_send_frame(struct evws_connection *ws, enum et_ws_opcode opcode, struct et_span payload);

/* receive.c */

/* Gives the program this turn's messages. Call it without the lock. It returns with the lock held,
 * unless the program has freed the session. */
void et_ws_deliver(struct evws_connection *ws);

void et_ws_pause_reading(struct evws_connection *ws, bool paused);

#endif
