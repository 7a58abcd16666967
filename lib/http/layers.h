/* Questions about a bufferevent that may be a socket, TLS or a filter. */
#ifndef ET_HTTP_LAYERS_H
#define ET_HTTP_LAYERS_H

#include <event2/bufferevent.h>

#include "sys/compiler.h"

/* Whether an event, with the error that came with it, leaves the sending side usable. TLS that ends
 * with no close_notify counts, so this is only for input whose messages mark their own ends. */
bool et_http_peer_stopped_sending(short what);

/* The layer that has the socket. */
struct bufferevent *et_http_bottom_of(struct bufferevent *bev);

#endif
