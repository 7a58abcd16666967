/* A connection's output: appending to it, and learning when all of it has reached the socket. */
#ifndef ET_HTTP_OUTPUT_H
#define ET_HTTP_OUTPUT_H

#include "http/connection.h"

/* Output is appended between these two. */
void et_http_begin_output(struct evhttp_connection *conn);
void et_http_end_output(struct evhttp_connection *conn);

/* At any layer. */
bool et_http_has_unsent(const struct evhttp_connection *conn);
void et_http_drop_output(struct evhttp_connection *conn);

/* For the bufferevent's write callback. */
void et_http_output_was_written(struct evhttp_connection *conn);

/* Has the loop call the role's `drained`, if all is sent by then. */
void et_http_report_drained_later(struct evhttp_connection *conn);

/* For a bufferevent that is about to be reset or given up. */
void et_http_stop_watching_output(struct evhttp_connection *conn);

#endif
