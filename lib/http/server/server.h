/* The server object: its settings, its routes and virtual hosts, and its lists of connections. */
#ifndef ET_HTTP_SERVER_SERVER_H
#define ET_HTTP_SERVER_SERVER_H

#include "http/server/connection.h"
#include "sys/hash.h"

typedef void et_http_handler_fn(struct evhttp_request *req, void *arg);

struct et_http_handler {
	et_http_handler_fn *call;
	void *arg;
};

struct et_http_bev_maker {
	struct bufferevent *(*call)(struct event_base *, void *);
	void *arg;
};

TAILQ_HEAD(et_connection_list, et_http_server_connection);

/* drain.c has the diagram. The events are assigned from STARTING until DONE. */
struct et_http_drain {
	enum { ET_DRAIN_SERVING, ET_DRAIN_STARTING, ET_DRAIN_WAITING, ET_DRAIN_DONE } state;
	struct event step, deadline;
	void (*callback)(struct evhttp *, int, void *);
	void *arg;
};

struct evhttp {
	struct event_base *base;
	TAILQ_HEAD(, evhttp_bound_socket) sockets;
	struct et_connection_list connections;
	struct et_connection_list idle; /* Waiting for a head, longest first. */
	LIST_HEAD(, et_http_session) sessions;
	TAILQ_HEAD(, et_http_lingering) lingering; /* Oldest first. */
	int open_count, over_limit_count, lingering_count, max_connections;
	struct et_http_budget budget;
	struct et_http_drain drain;

	struct et_hash_table routes;
	struct et_http_handler fallback;

	struct evhttp *parent;
	char *pattern;
	TAILQ_ENTRY(evhttp) sibling_link;
	TAILQ_HEAD(, evhttp) vhosts;
	LIST_HEAD(, et_http_alias) aliases;

	struct et_http_limits limits;
	struct timeval read_timeout, write_timeout;
	bool read_timeout_chosen;
	int flags;
	ev_uint32_t allowed_methods;
	const char *content_type;
	evhttp_ext_method_cb ext_method_cb;
	struct et_http_bev_maker bev_maker;
	bool *freed_notice; /* While a socket is being accepted, which calls the program. */
	int (*new_request_cb)(struct evhttp_request *, void *);
	void *new_request_arg;
	int (*error_page_cb)(struct evhttp_request *, struct evbuffer *, int, const char *, void *);
	void *error_page_arg;
};

/* listen.c */

/* For a listener that has run out of them. It closes one socket, if any deserves that. */
void et_http_free_a_descriptor(void *http);

/* Serves the connections that are queued, and frees the listeners. False if the program has freed
 * the server meanwhile. */
bool et_http_stop_listening(struct evhttp *http);

/* drain.c */

/* A connection, session or lingering socket has gone; a session has come. */
void et_http_drain_note_departure(struct evhttp *http);
void et_http_drain_note_session(struct evhttp *http);

void et_http_cancel_drain(struct evhttp *http);

/* idle.c and slow.c. Each closes one connection, if any has kept the server waiting long enough. */

bool et_http_close_idlest(struct evhttp *http);
void et_http_close_slowest(struct evhttp *http);

/* close.c */

/* False if there is none. */
bool et_http_close_oldest_lingering(struct evhttp *http);

/* route.c */

/* Finds the handler for a whole request. Gives HTTP_OK, or the status to refuse it with. */
int et_http_route(struct evhttp *http, struct evhttp_request *req, struct et_http_handler *handler);
void et_http_free_routes(struct evhttp *http);

/* vhost.c */

/* The host among `http` and its descendants that goes by `name`, or NULL. */
struct evhttp *et_http_find_host(struct evhttp *http, const char *name);

/* Frees its aliases and virtual hosts, and takes it from its parent. */
void et_http_free_hosts(struct evhttp *http);

#endif
