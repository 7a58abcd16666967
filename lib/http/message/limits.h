/* How large a message a peer may send. */
#ifndef ET_HTTP_MESSAGE_LIMITS_H
#define ET_HTTP_MESSAGE_LIMITS_H

#include <event2/util.h>

#include "sys/compiler.h"

/* A limit that the program set counts bytes of the message. A default one counts memory: each
 * header costs more than its text, and body bytes that a callback has taken cost nothing. */
struct et_http_limit {
	uint64_t bytes;
	bool is_default;
};

struct et_http_limits {
	struct et_http_limit head, body;
};

struct et_http_limits et_http_default_limits(void);

static inline struct et_http_limit
et_http_chosen_limit(ev_ssize_t size)
{
	return (struct et_http_limit){ .bytes = size < 0 ? UINT64_MAX : (uint64_t)size };
}

#endif
