/* How large a message a peer may send. */
#ifndef ET_HTTP_MESSAGE_LIMITS_H
#define ET_HTTP_MESSAGE_LIMITS_H

#include <event2/util.h>

#include "sys/compiler.h"

/* A cap that the program set counts bytes of the message. A default one counts memory: each header
 * costs more than its text, and body bytes that a callback has taken cost nothing. */
struct et_http_cap {
	uint64_t bytes;
	bool is_default;
};

struct et_http_caps {
	struct et_http_cap head, body;
};

struct et_http_caps et_http_default_caps(void);

static inline struct et_http_cap
et_http_chosen_cap(ev_ssize_t size)
{
	return (struct et_http_cap){ .bytes = size < 0 ? UINT64_MAX : (uint64_t)size };
}

#endif
