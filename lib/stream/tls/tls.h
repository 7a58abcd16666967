/* Making and controlling a TLS stream, for the public calls in lib/tls. The calls that take a
 * bufferevent lock it themselves. */
#ifndef ET_STREAM_TLS_TLS_H
#define ET_STREAM_TLS_TLS_H

#include "stream/tls/engine.h"

struct et_tls_settings {
	const struct et_tls_engine *engine;
	void *handle;
	enum bufferevent_ssl_state role;
	int options; /* BEV_OPT_ flags. */
};

/* Makes a stream on `below`, or if that is NULL on `fd`. Returns 0, or -errno with the handle still
 * the caller's. */
ET_PRIVATE_EXPORT int et_tls_new(struct bufferevent **made, const struct et_tls_settings *settings,
                                 struct event_base *base, evutil_socket_t fd,
                                 struct bufferevent *below);

/* NULL unless `bev` is a TLS stream with this engine. */
ET_PRIVATE_EXPORT void *et_tls_handle(struct bufferevent *bev, const struct et_tls_engine *engine);

/* Removes and returns the newest saved error code. 0 if there is none, or for another engine's. */
ET_PRIVATE_EXPORT unsigned long et_tls_take_error_code(struct bufferevent *bev,
                                                       const struct et_tls_engine *engine);

/* Returns the BUFFEREVENT_SSL_ flags as they were; EV_UINT64_MAX for a stream of another kind. */
ET_PRIVATE_EXPORT uint64_t et_tls_change_flags(struct bufferevent *bev, unsigned set,
                                               unsigned clear);

/* 0 or -errno. */
ET_PRIVATE_EXPORT int et_tls_renegotiate(struct bufferevent *bev);

#endif
