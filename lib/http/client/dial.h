/* Getting a client connected: the lookup, each address in turn, and retries. */
#ifndef ET_HTTP_CLIENT_DIAL_H
#define ET_HTTP_CLIENT_DIAL_H

#include "http/client/connection.h"

/* The resolver, which may be NULL, is held until et_http_dialer_free. */
void et_http_dialer_init(struct et_http_dialer *dialer, struct evdns_base *dns);
void et_http_dialer_free(struct evhttp_connection *conn);

/* Ends in one of the three calls below, perhaps before it returns. The connection must be held. */
void et_http_dial(struct evhttp_connection *conn);

/* In client.c. */
void et_http_connected(struct evhttp_connection *conn);
void et_http_refused(struct evhttp_connection *conn);     /* Or timed out, with no retry left. */
void et_http_unreachable(struct evhttp_connection *conn); /* errno says why. */

/* Fills in the request's version and status. `conn` may be NULL. */
enum et_read_step et_http_take_status_line(struct evhttp_connection *conn,
                                           struct evhttp_request *req, struct et_span line);

/* The same as et_http_dial, from the loop. */
void et_http_dial_soon(struct evhttp_connection *conn);

/* Takes the bufferevent's events meanwhile. */
void et_http_dial_event(struct evhttp_connection *conn, short what);

/* Cancels the lookup and the timer. It leaves the socket to the caller. */
void et_http_stop_dialing(struct evhttp_connection *conn);

/* The role's `set_timeout` and `destroy`. */
void et_http_set_usual_connect_timeout(struct evhttp_connection *conn,
                                       const struct timeval *timeout);
void et_http_dialer_destroy(struct evhttp_connection *conn);

/* Applies a new timeout to a connect that is under way. */
void et_http_redo_connect_timeout(struct evhttp_connection *conn);

/* Whether the local address and port that the program chose, if any, can be had. */
bool et_http_can_bind(const struct evhttp_connection *conn);

/* A blocking lookup of an address to bind to, which may be NULL for any. It warns on failure. */
struct evutil_addrinfo *et_http_find_local(const char *address, ev_uint16_t port, int family);

#endif
