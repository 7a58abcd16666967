/* How evutil_freeaddrinfo tells the resolver's lists from libc's. */
#ifndef ET_SYS_ADDRINFO_H
#define ET_SYS_ADDRINFO_H

#include <limits.h>

/* In ai_flags: the node and its address are one et_malloc block, and ai_canonname is another. */
#define ET_AI_OUR_BLOCK INT_MIN

#endif
