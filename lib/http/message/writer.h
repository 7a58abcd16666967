/* From a request's output headers and a body to a connection's output, for servers and clients.
 * Calls give 0 or -ENOMEM; after a failure the connection is fit only for closing. */
#ifndef ET_HTTP_MESSAGE_WRITER_H
#define ET_HTTP_MESSAGE_WRITER_H

#include "http/message/request.h"

/* The first line, the output headers and the blank line. A CR or LF in any of the program's strings
 * goes out as a space. */
int et_http_write_request_head(struct evhttp_connection *conn, const struct evhttp_request *req,
                               const char *method);
int et_http_write_response_head(struct evhttp_connection *conn, const struct evhttp_request *req);

int et_http_write_text(struct evhttp_connection *conn, const char *text);

/* These empty `body`. An empty one writes nothing. */
int et_http_write_body(struct evhttp_connection *conn, struct evbuffer *body);
int et_http_write_chunk(struct evhttp_connection *conn, struct evbuffer *body);

/* Appends Content-Length to the output headers. */
int et_http_add_content_length(struct evhttp_request *req, size_t length);

#endif
