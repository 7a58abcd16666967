/* How evutil_freeaddrinfo tells the resolver's lists from libc's. */
#ifndef ET_SYS_ADDRINFO_H
#define ET_SYS_ADDRINFO_H

#include <limits.h>

#include "sys/alloc.h"
#include "sys/name_service.h"

/* In ai_flags: the node and its address are one et_malloc block, and ai_canonname is another. */
#define ET_AI_OUR_BLOCK INT_MIN

/* Frees such nodes from the front of a list, and returns the rest. */
static inline struct addrinfo *
et_free_our_addrinfo(struct addrinfo *list)
{
	while (list != NULL && (list->ai_flags & ET_AI_OUR_BLOCK)) {
		struct addrinfo *next = list->ai_next;
		et_free(list->ai_canonname);
		et_free(list);
		list = next;
	}
	return list;
}

#endif
