/* A connection's input: when it is read, and how a message gets from there to its request. */
#ifndef ET_HTTP_INPUT_H
#define ET_HTTP_INPUT_H

#include "http/connection.h"

static inline bool
et_http_input_has_ended(const struct evhttp_connection *conn)
{
	return conn->input == ET_INPUT_ENDED;
}

/* The peer will send no more. What it has sent may still be waiting. */
void et_http_end_input(struct evhttp_connection *conn);

/* Drops what is waiting, and starts over for a new socket. */
void et_http_reset_input(struct evhttp_connection *conn);

/* Does nothing if there is a reason not to read. */
void et_http_enable_reading(struct evhttp_connection *conn);

/* Stops reading if enough input is waiting, and says whether it did. */
bool et_http_throttle(struct evhttp_connection *conn);

/* Has the loop call the role's `readable`. */
void et_http_read_later(struct evhttp_connection *conn);

/* Reads all that it can of the first request's message, and tells the program and the role. */
void et_http_read_message(struct evhttp_connection *conn);

/* Takes no more of that message, which ends any pause in it. */
void et_http_abandon_message(struct evhttp_connection *conn);

/* Fails the first request if `step` is a fault, and says whether it was. */
bool et_http_fail_on(struct evhttp_connection *conn, enum et_read_step step);

/* Says whether the message is still being read afterwards. */
bool et_http_call_header_cb(struct evhttp_connection *conn, struct evhttp_request *req);

#endif
