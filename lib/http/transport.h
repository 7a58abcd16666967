/* A connection's dealings with its bufferevent, which may be a socket, TLS or a filter.
 *
 * Reading and writing stay enabled between messages, because each switch costs a system call. */
#ifndef ET_HTTP_TRANSPORT_H
#define ET_HTTP_TRANSPORT_H

#include "http/connection.h"

/* Installs the connection's callbacks, which a program may have replaced. */
void et_http_claim_transport(struct evhttp_connection *conn);

bool et_http_was_taken_over(const struct evhttp_connection *conn);

/* Whether an event, with the errno that came with it, leaves the sending side usable. TLS that ends
 * with no close_notify counts, so this is only for input whose messages mark their own ends. */
bool et_http_peer_stopped_sending(short what);

/* Output is appended between these two, since a filter calls back from inside an append. */
void et_http_begin_output(struct evhttp_connection *conn);
void et_http_end_output(struct evhttp_connection *conn);

/* The one that has the socket. */
struct bufferevent *et_http_bottom_of(struct bufferevent *bev);

/* At any layer. */
bool et_http_has_unsent(const struct evhttp_connection *conn);

/* Enables reading, unless there is a reason not to read. */
void et_http_want_input(struct evhttp_connection *conn);

/* Stops reading if enough input is waiting, and says whether it did. */
bool et_http_throttle(struct evhttp_connection *conn);

/* Has the loop call the role's `readable`. */
void et_http_read_later(struct evhttp_connection *conn);

/* Has the loop call the role's `drained`, if all is sent by then. */
void et_http_report_drained_later(struct evhttp_connection *conn);

/* Reads all that it can of the first request's message, and tells the program and the role. */
void et_http_pump(struct evhttp_connection *conn);

/* Fails the first request if `step` is a fault, and says whether it was. */
bool et_http_fail_on(struct evhttp_connection *conn, enum et_read_step step);

/* Runs the header callback, and says whether the message is still being read. */
bool et_http_show_head(struct evhttp_connection *conn, struct evhttp_request *req);

void et_http_apply_timeouts(struct evhttp_connection *conn);

void et_http_drop_output(struct evhttp_connection *conn);

/* Closes the socket and drops what is buffered, leaving the bufferevent ready for another. */
void et_http_reset_transport(struct evhttp_connection *conn);

/* Gives the bufferevent to the caller, without callbacks. */
struct bufferevent *et_http_take_transport(struct evhttp_connection *conn);

/* Frees a bufferevent and closes its socket now, whatever its options. */
void et_http_free_transport(struct bufferevent *bev);

#endif
