/* The parts of a TLS library's public calls that are the same for every library. */
#ifndef ET_TLS_API_H
#define ET_TLS_API_H

#include "stream/tls/tls.h"

/* As the _filter_new and _socket_new calls: on failure they give NULL and set errno, and under
 * BEV_OPT_CLOSE_ON_FREE free the handle. `handle_fd` is the one that the handle has, or -1. */
struct bufferevent *et_tls_api_filter_new(const struct et_tls_settings *settings,
                                          struct event_base *base, struct bufferevent *below);
struct bufferevent *et_tls_api_socket_new(const struct et_tls_settings *settings,
                                          struct event_base *base, evutil_socket_t fd,
                                          evutil_socket_t handle_fd);

/* -1 for a stream of another kind. */
int et_tls_api_allows_dirty_shutdown(struct bufferevent *bev);
void et_tls_api_allow_dirty_shutdown(struct bufferevent *bev, bool allow);

#endif
