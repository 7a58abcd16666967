/* What the two kinds of connection share: a bufferevent, a queue of requests, and a lifetime that
 * lets any callback free them. incoming.c plays the server's role and client.c the client's. */
#ifndef ET_HTTP_CONNECTION_H
#define ET_HTTP_CONNECTION_H

#include "http/message/reader.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>
#include <event2/event.h>
#include <sys/socket.h>

#include "event/base_access.h"
#include "event/callee.h"
#include "event/defer.h"
#include "event/free_hook.h"

/* Each is called with the connection held and not freed, and with `req` pinned. */
struct et_http_role {
	enum et_read_step (*first_line)(struct evhttp_connection *, struct evhttp_request *req,
	                                struct et_span line);
	void (*head)(struct evhttp_connection *, struct evhttp_request *req);
	void (*complete)(struct evhttp_connection *, struct evhttp_request *req);

	void (*readable)(struct evhttp_connection *);
	void (*drained)(struct evhttp_connection *); /* May come when nothing was written. */
	void (*event)(struct evhttp_connection *, short what);
	void (*paused)(struct evhttp_connection *); /* Optional. */

	/* Gives up on the first request. */
	void (*fail)(struct evhttp_connection *, enum evhttp_request_error error);

	/* The first step of freeing it. */
	void (*stop)(struct evhttp_connection *);
};

enum et_reply_state { ET_REPLY_NOT_DUE, ET_REPLY_HELD, ET_REPLY_STREAMING, ET_REPLY_ENDED };

struct et_http_incoming {
	struct evhttp *server;
	TAILQ_ENTRY(evhttp_connection) link;
	struct et_connection_list *queue; /* The server's `waiting` or `uploading`, or NULL. */
	TAILQ_ENTRY(evhttp_connection) queue_link;
	int64_t queued_at_ns;
	enum et_reply_state reply;
	enum { ET_BODY_RAW, ET_BODY_CHUNKED, ET_BODY_NONE } framing; /* Of the reply. */
	bool waiting, turned_away;
	bool answered_early;
	bool client_would_stay; /* As its latest request said. */
	bool is_bare_socket;    /* The program did not make the bufferevent. */
	bool has_default_deadline, deadline_runs;
	bool broken; /* Nothing more may be written. */
	void (*drained_cb)(struct evhttp_connection *, void *);
	void *drained_arg;
};

enum et_client_state {
	ET_CLIENT_CLOSED,
	ET_CLIENT_DIALING, /* Also while it waits to try again. */
	ET_CLIENT_IDLE,
	ET_CLIENT_BUSY,
	ET_CLIENT_ANSWERED, /* The response is whole, and the request still being written. */
	ET_CLIENT_SPENT,    /* It closes once the program has had the response. */
	ET_CLIENT_CLOSING,
};

struct et_http_client {
	enum et_client_state state;
	int flags;
	unsigned reporting; /* How many outcomes are being told to the program. */
	bool frees_itself, withholds_body;
	bool server_omits_length; /* When it keeps the socket and has no body to send. */
};

struct et_http_dialer {
	struct evdns_base *dns;
	int family;
	char *local_address;
	ev_uint16_t local_port;
	int max_retries, retries;
	struct timeval first_retry, timeout;
	bool timeout_set_alone;
	bool local_address_lost; /* Copying it failed, and no other will do. */
	bool peer_has_answered;  /* At the address that is in `peer` now. */
	int last_error;
	bool worth_retrying; /* An address refused, or did not answer in time. */
	struct et_http_lookup *lookup;
	struct evutil_addrinfo *addresses, *untried;
};

struct evhttp_connection {
	const struct et_http_role *role;
	struct bufferevent *bev;          /* NULL once freed. */
	struct et_request_queue requests; /* The first is the one on the wire. */
	struct et_http_reader reader;
	struct et_http_caps caps;
	struct et_http_lock *lock;
	unsigned holds;
	bool freed;
	bool open;      /* The close callback is owed. */
	bool last_use;  /* It closes after this response. */
	bool peer_done; /* The input has ended. */
	bool paused;    /* By the program. */
	bool throttled; /* Reading is off because enough input is waiting. */
	bool pumping, appending, drained_while_appending;
	struct et_http_incoming incoming;
	struct et_http_client client;

	struct event_base *base;
	struct event timer;
	void (*on_timer)(struct evhttp_connection *); /* NULL unless the timer is set. */
	struct timeval read_timeout, write_timeout;
	bool has_own_timeout;
	struct evbuffer_cb_entry *bottom_watch;
	evhttp_ext_method_cb ext_method_cb;
	void (*close_cb)(struct evhttp_connection *, void *);
	void *close_arg;

	char *address;
	ev_uint16_t port;
	socklen_t peer_size;
	struct sockaddr_storage peer;
	struct et_http_dialer dialer;
};

/* It owns `bev` on success. `address` is copied, and may be NULL. */
struct evhttp_connection *et_http_connection_new(const struct et_http_role *role,
                                                 struct event_base *base, struct bufferevent *bev,
                                                 const char *address, ev_uint16_t port);

/* A held connection is locked, and stays readable after evhttp_connection_free, with `freed` set.
 */
static inline void
et_http_hold(struct evhttp_connection *conn)
{
	et_http_lock(conn->lock, ET_HTTP_LOOP_THREAD);
	conn->holds++;
}

void et_http_let_go(struct evhttp_connection *conn);

/* The live connection whose first request this is, or NULL. */
static inline struct evhttp_connection *
et_http_serving(const struct evhttp_request *req)
{
	struct evhttp_connection *conn = req->evcon;
	return conn != NULL && !conn->freed && TAILQ_FIRST(&conn->requests) == req ? conn : NULL;
}

/* Runs the close callback if it is owed. */
void et_http_announce_close(struct evhttp_connection *conn);

/* Replaces what the timer was set for. `on_timer` is called with the connection held. */
void et_http_set_timer(struct evhttp_connection *conn, const struct timeval *delay,
                       void (*on_timer)(struct evhttp_connection *));
void et_http_clear_timer(struct evhttp_connection *conn);

#endif
