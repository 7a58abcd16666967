/* Blocking name lookup, and the lists that any lookup returns. */
#include "sys/addrinfo.h"

#include <event2/util.h>

#include "sys/name_service.h"

int
evutil_getaddrinfo(const char *node, const char *service, const struct evutil_addrinfo *hints,
                   struct evutil_addrinfo **res)
{
	/* Given no hints, glibc would assume AI_ADDRCONFIG and AI_V4MAPPED. */
	static const struct addrinfo anything = { .ai_family = AF_UNSPEC };
	return et_system_getaddrinfo(node, service, hints ? hints : &anything, res);
}

void
evutil_freeaddrinfo(struct evutil_addrinfo *list)
{
	list = et_free_our_addrinfo(list);
	if (list != NULL)
		et_system_freeaddrinfo(list);
}

/* Programs show these to their users, whose scripts may match them, so they are not libc's. */
const char *
evutil_gai_strerror(int err)
{
	static const struct {
		int err;
		const char *text;
	} messages[] = {
		{ 0, "No error" },
		{ EVUTIL_EAI_ADDRFAMILY, "address family for nodename not supported" },
		{ EVUTIL_EAI_AGAIN, "temporary failure in name resolution" },
		{ EVUTIL_EAI_BADFLAGS, "invalid value for ai_flags" },
		{ EVUTIL_EAI_CANCEL, "Request canceled" },
		{ EVUTIL_EAI_FAIL, "non-recoverable failure in name resolution" },
		{ EVUTIL_EAI_FAMILY, "ai_family not supported" },
		{ EVUTIL_EAI_MEMORY, "memory allocation failure" },
		{ EVUTIL_EAI_NODATA, "no address associated with nodename" },
		{ EVUTIL_EAI_NONAME, "nodename nor servname provided, or not known" },
		{ EVUTIL_EAI_SERVICE, "servname not supported for ai_socktype" },
		{ EVUTIL_EAI_SOCKTYPE, "ai_socktype not supported" },
		{ EVUTIL_EAI_SYSTEM, "system error" },
	};
	for (size_t i = 0; i < ET_COUNT(messages); i++) {
		if (messages[i].err == err)
			return messages[i].text;
	}
	return et_system_gai_strerror(err);
}
