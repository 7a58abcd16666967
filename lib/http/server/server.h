/* The server object, and the calls between the files that serve requests. */
#ifndef ET_HTTP_SERVER_SERVER_H
#define ET_HTTP_SERVER_SERVER_H

#include "http/connection.h"

typedef void et_http_handler_fn(struct evhttp_request *req, void *arg);

struct et_http_handler {
	et_http_handler_fn *call;
	void *arg;
};

struct et_http_bev_maker {
	struct bufferevent *(*call)(struct event_base *, void *);
	void *arg;
};

/* A hash table of paths. */
struct et_http_routes {
	struct et_http_route **buckets;
	size_t bucket_count, count;
};

TAILQ_HEAD(et_connection_list, evhttp_connection);

struct evhttp {
	struct event_base *base;
	TAILQ_HEAD(, evhttp_bound_socket) sockets;
	struct et_connection_list connections;
	struct et_connection_list waiting;   /* For a head, longest first. */
	struct et_connection_list uploading; /* For more of a body, likewise. Some no longer are. */
	LIST_HEAD(, et_http_session) sessions;
	TAILQ_HEAD(, et_http_lingerer) lingerers; /* Oldest first. */
	int open_count, turned_away_count, lingerer_count, max_connections;

	struct et_http_routes routes;
	struct et_http_handler fallback;

	struct evhttp *parent;
	char *pattern;
	TAILQ_ENTRY(evhttp) sibling_link;
	TAILQ_HEAD(, evhttp) vhosts;
	LIST_HEAD(, et_http_alias) aliases;

	struct et_http_caps caps;
	struct timeval read_timeout, write_timeout;
	bool read_timeout_chosen;
	int flags;
	ev_uint32_t allowed_methods;
	const char *content_type;
	evhttp_ext_method_cb ext_method_cb;
	struct et_http_bev_maker bev_maker;
	bool *freed_notice; /* While a maker runs, since there is no connection to hold yet. */
	int (*new_request_cb)(struct evhttp_request *, void *);
	void *new_request_arg;
	int (*error_page_cb)(struct evhttp_request *, struct evbuffer *, int, const char *, void *);
	void *error_page_arg;
};

/* incoming.c */

/* Serves a new socket through `bev`, which has no descriptor yet and may be NULL. It owns both even
 * on failure. */
void et_http_serve(struct evhttp *http, struct bufferevent *bev, evutil_socket_t fd,
                   const struct sockaddr *peer, socklen_t peer_size);

/* Closes the connection that has waited longest for a request or, failing that, for more of a body,
 * if it has waited long enough. */
void et_http_close_idlest(struct evhttp *http);

/* Tells the program what it asked to hear, and frees the connection. */
void et_http_drop_client(struct evhttp_connection *conn, enum evhttp_request_error error);

/* Takes no more of a request that has been answered early. */
void et_http_stop_reading(struct evhttp_connection *conn);

/* The whole reply is written. */
void et_http_finish_exchange(struct evhttp_connection *conn);

/* departure.c */

void et_http_client_event(struct evhttp_connection *conn, short what);

/* A reply has begun or ended, or the program wants to hear of the client leaving. */
void et_http_watch_client(struct evhttp_connection *conn);

/* Reading may have been turned off. */
void et_http_probe_if_deaf(struct evhttp_connection *conn);

/* hang_up.c */

/* Frees a connection whose last reply is written. If only the close ends the body, each layer first
 * sends its own ending, such as close_notify, and the loop frees it. */
void et_http_hang_up(struct evhttp_connection *conn, bool ends_body);

/* Keeps the socket of a bufferevent that is about to be freed, and drops its input, until the peer
 * closes or a few seconds have passed. It does not keep the loop alive. */
void et_http_linger(struct evhttp *http, struct bufferevent *bev);

/* Closes the oldest such socket now. False if there is none. */
bool et_http_dismiss_lingerer(struct evhttp *http);

/* target.c */

/* `conn` is NULL for a request that no server has received. */
enum et_read_step et_http_take_request_line(struct evhttp_connection *conn,
                                            struct evhttp_request *req, struct et_span line);

/* route.c */

/* Finds the handler for a whole request. Gives HTTP_OK, or the status to refuse it with. */
int et_http_route(struct evhttp *http, struct evhttp_request *req, struct et_http_handler *handler);
void et_http_free_routes(struct et_http_routes *routes);

/* vhost.c */

/* The host among `http` and its descendants that goes by `name`, or NULL. */
struct evhttp *et_http_find_host(struct evhttp *http, const char *name);

/* Frees its aliases and virtual hosts, and takes it from its parent. */
void et_http_free_hosts(struct evhttp *http);

/* reply.c */

/* Sets the status. On failure the reply that follows is dropped along with the connection. */
void et_http_set_status(struct evhttp_connection *conn, struct evhttp_request *req, int code,
                        const char *reason);

/* Queues the status and headers of a reply whose length is unknown. False if the connection
 * broke. */
bool et_http_begin_stream(struct evhttp_connection *conn, struct evhttp_request *req);

/* Sends a reply that has its status, with the output buffer as its body. */
void et_http_send_whole(struct evhttp_connection *conn, struct evhttp_request *req);

/* The connection for a reply that starts now. Otherwise NULL, having dealt with `req`. */
struct evhttp_connection *et_http_ready_for_whole(struct evhttp_request *req);

/* Has the loop close a connection whose reply cannot be finished as it was meant. */
void et_http_break(struct evhttp_connection *conn);

/* error_page.c */

void et_http_send_not_found(struct evhttp_request *req);

#endif
