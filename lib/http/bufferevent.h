/* A connection's ownership of its bufferevent, which may be a socket, TLS or a filter. */
#ifndef ET_HTTP_BUFFEREVENT_H
#define ET_HTTP_BUFFEREVENT_H

#include "http/connection.h"
#include "http/layers.h"

/* The options for a trigger whose callback must run, and from the loop. */
enum { ET_HTTP_LATER = BEV_TRIG_DEFER_CALLBACKS | BEV_TRIG_IGNORE_WATERMARKS };

/* Installs the connection's callbacks, which a program may have replaced. */
void et_http_set_callbacks(struct evhttp_connection *conn);

/* Whether the program has replaced them, as for a tunnel. */
bool et_http_was_taken_over(const struct evhttp_connection *conn);

/* For a TCP socket. Otherwise the last part of a message that takes several writes would wait for
 * an ACK, which the peer delays by 40 ms. False if it was not done. */
bool et_http_set_no_delay(struct event_base *base, evutil_socket_t fd);

void et_http_apply_timeouts(struct evhttp_connection *conn);

/* Closes the socket and drops what is buffered, leaving the bufferevent ready for another. */
void et_http_reset_bufferevent(struct evhttp_connection *conn);

/* Gives the bufferevent to the caller, without callbacks. */
struct bufferevent *et_http_take_bufferevent(struct evhttp_connection *conn);

/* Frees a bufferevent and closes its socket now, whatever its options. */
void et_http_free_bufferevent(struct bufferevent *bev);

#endif
