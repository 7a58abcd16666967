/* What a server's and a client's connection share: a bufferevent, a queue of requests, and a
 * lifetime that lets any callback free them. Each kind embeds this first, and is reached through
 * its role. */
#ifndef ET_HTTP_CONNECTION_H
#define ET_HTTP_CONNECTION_H

#include "http/message/reader.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>
#include <event2/event.h>

#include "event/base_access.h"
#include "event/callee.h"
#include "event/defer.h"
#include "event/free_hook.h"
#include "sys/address.h"
#include "sys/assert.h"

/* The functions are called with the connection entered, and with `req` pinned. Only the last two
 * find it freed. */
struct et_http_role {
	enum { ET_HTTP_SERVER, ET_HTTP_CLIENT } side;
	size_t size; /* Of the struct that embeds the connection. */

	enum et_read_step (*first_line)(struct evhttp_connection *, struct evhttp_request *req,
	                                struct et_span line);
	void (*head)(struct evhttp_connection *, struct evhttp_request *req);
	void (*complete)(struct evhttp_connection *, struct evhttp_request *req);

	void (*readable)(struct evhttp_connection *);
	void (*drained)(struct evhttp_connection *); /* May come when nothing was written. */
	void (*event)(struct evhttp_connection *, short what);
	void (*paused)(struct evhttp_connection *); /* Optional. */

	/* Optional. The program is about to be given the bufferevent. */
	void (*lending)(struct evhttp_connection *);

	/* Gives up on the first request. */
	void (*fail)(struct evhttp_connection *, enum evhttp_request_error error);

	/* Optional, and not entered. The program has set one timeout for everything; NULL is the
	 * default. */
	void (*set_timeout)(struct evhttp_connection *, const struct timeval *timeout);

	/* The first step of freeing it, which comes before the close callback, and the last. */
	void (*stop)(struct evhttp_connection *);
	void (*destroy)(struct evhttp_connection *);
};

/* input.c and output.c have the diagrams. */
enum et_input_state { ET_INPUT_OPEN, ET_INPUT_THROTTLED, ET_INPUT_ENDED };
enum et_output_state { ET_OUTPUT_IDLE, ET_OUTPUT_APPENDING, ET_OUTPUT_CALLBACK_DUE };

struct evhttp_connection {
	const struct et_http_role *role;
	struct event_base *base;
	struct bufferevent *bev;          /* NULL once freed. */
	struct et_request_queue requests; /* The first is the one on the wire. */

	/* Its lifetime */
	struct et_http_lock *lock;
	unsigned entered;
	bool freed;
	bool open; /* The close callback is owed. */

	/* input.c */
	struct et_http_reader reader;
	enum et_input_state input;
	bool paused; /* By the program. */
	bool in_read_message;

	/* output.c */
	enum et_output_state output;
	struct evbuffer_cb_entry *bottom_watch;

	/* Settings */
	struct et_http_limits limits;
	struct timeval read_timeout, write_timeout;
	bool read_timeout_chosen; /* If not, a server gives each head a deadline. */
	bool has_own_timeout;     /* As eventail_http_has_own_timeout. */
	evhttp_ext_method_cb ext_method_cb;
	void (*close_cb)(struct evhttp_connection *, void *);
	void *close_arg;

	/* The peer */
	char *address;
	ev_uint16_t port;
	socklen_t peer_size;
	struct sockaddr_storage peer;
};

/* Zeroed but for these. It owns `bev` on success. `address` is copied, and may be NULL. */
struct evhttp_connection *et_http_connection_new(const struct et_http_role *role,
                                                 struct event_base *base, struct bufferevent *bev,
                                                 const char *address, ev_uint16_t port);

/* An entered connection is locked, and stays readable after evhttp_connection_free, with `freed`
 * set. */
static inline void
et_http_enter(struct evhttp_connection *conn)
{
	et_http_lock(conn->lock, ET_HTTP_LOOP_THREAD);
	conn->entered++;
}

void et_http_leave(struct evhttp_connection *conn);

/* The live connection whose first request this is, or NULL. */
static inline struct evhttp_connection *
et_http_connection_of(const struct evhttp_request *req)
{
	struct evhttp_connection *conn = req->evcon;
	return conn != NULL && !conn->freed && TAILQ_FIRST(&conn->requests) == req ? conn : NULL;
}

/* Runs the close callback if it is owed. */
void et_http_call_close_cb(struct evhttp_connection *conn);

#endif
