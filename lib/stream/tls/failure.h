/* Whether a TLS stream may have ended, and why it failed, for layers that know no TLS library. */
#ifndef ET_STREAM_TLS_FAILURE_H
#define ET_STREAM_TLS_FAILURE_H

#include <stdbool.h>

#include <event2/bufferevent.h>

#include "sys/compiler.h"

enum et_tls_failure_kind {
	ET_TLS_NO_FAILURE, /* Or one of the connection beneath, such as a reset. */
	ET_TLS_BAD_CERTIFICATE,
	ET_TLS_OTHER_FAILURE,
};

struct et_tls_failure {
	enum et_tls_failure_kind kind;
	const char *text; /* Lasts for good. NULL with ET_TLS_NO_FAILURE. */
};

/* Looks at `bev` and the streams below it, which may be of any kind. Ask before the descriptor is
 * changed. It takes the lock itself, and leaves the error codes for the program. */
ET_PRIVATE_EXPORT struct et_tls_failure et_tls_get_failure(struct bufferevent *bev);

/* Whether `bev` or a stream below it is TLS, and has input or an end that it has yet to deliver.
 * That may be close_notify. The caller says whether the socket has input. */
ET_PRIVATE_EXPORT bool et_tls_has_undelivered(struct bufferevent *bev, bool socket_has_input);

#endif
