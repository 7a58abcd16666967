/* A client's connection: the shared part, and what only a client has. Unless noted, every call here
 * needs the connection entered. */
#ifndef ET_HTTP_CLIENT_CONNECTION_H
#define ET_HTTP_CLIENT_CONNECTION_H

#include "http/connection.h"

#include <eventail.h>

#include "http/client/options.h"
#include "http/timer.h"
#include "sys/error.h"

/* queue.c has the diagram. */
enum et_client_state {
	ET_CLIENT_CLOSED,
	ET_CLIENT_CONNECTING, /* Also while it waits to try again. */
	ET_CLIENT_IDLE,
	ET_CLIENT_CHECKING, /* Idle, while TLS has a turn to read what has come. */
	ET_CLIENT_BUSY,
	ET_CLIENT_ANSWERED,   /* The response is whole, and the request still being written. */
	ET_CLIENT_MUST_CLOSE, /* It closes after the callback that is running, or from the loop. */
	ET_CLIENT_CLOSING,    /* The close callback is running. */
};

/* How the program wants it to connect. */
struct et_connect_options {
	struct evdns_base *dns; /* Held. NULL means blocking lookups. */
	int family;             /* With AF_UNIX, the connection's `peer` is the address. */
	char *local_address;
	bool local_address_lost; /* Copying it failed, and no other will do. */
	ev_uint16_t local_port;
	int max_retries;
	struct timeval first_retry, timeout;
	bool has_connect_timeout; /* So evhttp_connection_set_timeout leaves `timeout` alone. */
};

struct et_http_client {
	struct evhttp_connection shared;
	int flags; /* EVHTTP_CON_*. */
	bool frees_itself;
	struct et_connect_options options;
	struct et_http_timer timer; /* For whatever the present state waits for. */

	/* queue.c */
	enum et_client_state state;
	unsigned reporting;   /* How many outcomes are being told to the program. */
	bool socket_was_kept; /* After a response, so the server may close it at any time. */

	/* failure.c */
	enum eventail_http_failure failure;
	char failure_text[128];

	/* connect.c */
	struct et_connector *connector; /* After a failure it stays, for its addresses. */
	int retries, refusal;           /* The latter is an errno value. */
	bool peer_has_answered;         /* At the address that is in `peer` now. */

	/* response.c */
	bool server_omits_length; /* When it keeps the socket and has no body to send. */

	/* Of the request on the wire */
	enum {
		ET_UPLOAD_QUEUED,
		ET_UPLOAD_AWAITS_CONTINUE,
		ET_UPLOAD_STREAMING,
		ET_UPLOAD_DROPPED
	} upload;
	int write_error;     /* Why it was dropped. */
	bool request_closes; /* It asked for a close, or did not ask for keep-alive in HTTP/1.0. */
};

/* NULL for a server's connection, on which a program may make a client's calls to no effect. */
static inline struct et_http_client *
et_client_side(const struct evhttp_connection *conn)
{
	return conn->role->side == ET_HTTP_CLIENT ? (struct et_http_client *)conn : NULL;
}

/* failure.c */

struct et_client_failure {
	enum eventail_http_failure kind;
	const char *detail; /* May be NULL. */
};

void et_client_set_failure(struct evhttp_connection *conn, struct et_client_failure failure);

/* What an error means while connecting, and on a socket that has connected. There it may be 0. */
struct et_client_failure et_client_connect_failure(int err);
struct et_client_failure et_client_stream_failure(struct evhttp_connection *conn, int err);

/* queue.c */

/* The ways in which connecting ends. `err` is a positive errno value. */
void et_client_connected(struct evhttp_connection *conn);
void et_client_unreachable(struct evhttp_connection *conn, int err,
                           struct et_client_failure failure);
void et_client_refused(struct evhttp_connection *conn, int err); /* Or timed out, for good. */

/* The deadline of a request, anywhere in the queue, has come. */
void et_client_expire(struct evhttp_connection *conn, struct evhttp_request *req);

/* For the role. */
void et_client_complete(struct evhttp_connection *conn, struct evhttp_request *req);
void et_client_readable(struct evhttp_connection *conn);
void et_client_drained(struct evhttp_connection *conn);
void et_client_event(struct evhttp_connection *conn, short what);
void et_client_fail(struct evhttp_connection *conn, enum evhttp_request_error error);

/* connect.c */

/* Ends in one of the three ways above, perhaps before it returns. */
void et_client_connect(struct evhttp_connection *conn);

/* Takes the bufferevent's events meanwhile. */
void et_client_connect_event(struct evhttp_connection *conn, short what);

/* Cancels the lookup, the timeout and the retries. It leaves the socket to the caller. */
void et_client_stop_connecting(struct evhttp_connection *conn);

/* Has a new timeout count for an attempt that is under way. Needs no enter. */
void et_client_apply_connect_timeout(struct evhttp_connection *conn);

/* 0 if the local address and port that the program chose, if any, can be had; else -errno. */
int et_client_check_local_address(const struct evhttp_connection *conn);

/* send.c */

/* Its `method` is NULL if neither we nor the program know the type. */
struct evhttp_ext_method et_client_method(const struct evhttp_connection *conn, ev_uint32_t type);

/* These two give 0 or -ENOMEM. The first holds the body back if the request expects a 100. */
int et_client_send_request(struct evhttp_connection *conn, struct evhttp_request *req);
int et_client_send_held_body(struct evhttp_connection *conn, struct evhttp_request *req);

/* NULL, or what is wrong with the headers for a body that is streamed. */
const char *et_client_check_streamed_body(struct evhttp_request *req);

/* The output has drained while ET_UPLOAD_STREAMING. */
void et_client_ask_for_body(struct evhttp_connection *conn, struct evhttp_request *req);

/* response.c */

/* Fills in the request's version and status. `conn` may be NULL. */
enum et_read_step et_http_take_status_line(struct evhttp_connection *conn,
                                           struct evhttp_request *req, struct et_span line);

/* For the role. */
void et_client_head(struct evhttp_connection *conn, struct evhttp_request *req);

/* What a whole response means for the socket. As in libevent, the program hears of a close before
 * the response only if one end announced it. */
enum et_socket_fate { ET_SOCKET_KEPT, ET_SOCKET_CLOSES_FIRST, ET_SOCKET_CLOSES_AFTER };
enum et_socket_fate et_client_socket_fate(struct evhttp_connection *conn,
                                          struct evhttp_request *req);

#endif
