/* How a stream looks up a name without libevent_core linking to the resolver: the first member of
 * every struct evdns_base is a pointer to one of these. */
#ifndef ET_STREAM_SOCKET_RESOLVER_H
#define ET_STREAM_SOCKET_RESOLVER_H

#include <event2/util.h>

struct evdns_base;
struct evdns_getaddrinfo_request;

/* The first two calls have the contracts of evdns_getaddrinfo and evdns_getaddrinfo_cancel. */
struct et_resolver {
	struct evdns_getaddrinfo_request *(*start)(
		struct evdns_base *dns, const char *name, const char *service,
		const struct evutil_addrinfo *hints,
		void (*done)(int result, struct evutil_addrinfo *addresses, void *arg), void *arg);
	void (*cancel)(struct evdns_getaddrinfo_request *request);

	/* A resolver that is held may be used after evdns_base_free. Its lookups then fail. */
	void (*hold)(struct evdns_base *dns);
	void (*release)(struct evdns_base *dns);
};

static inline const struct et_resolver *
et_resolver_of(const struct evdns_base *dns)
{
	return *(const struct et_resolver *const *)dns;
}

#endif
