/* sys/queue.h, and the iterators that glibc's copy lacks. */
#ifndef ET_SYS_QUEUE_H
#define ET_SYS_QUEUE_H

#ifdef _WIN32
#include "sys/windows/queue.h"
#else
#include <sys/queue.h>
#endif

#ifndef TAILQ_FOREACH_SAFE
#define TAILQ_FOREACH_SAFE(item, head, link, next)                                                 \
	for ((item) = TAILQ_FIRST(head); (item) && ((next) = TAILQ_NEXT(item, link), 1);           \
	     (item) = (next))
#endif

#ifndef LIST_FOREACH_SAFE
#define LIST_FOREACH_SAFE(item, head, link, next)                                                  \
	for ((item) = LIST_FIRST(head); (item) && ((next) = LIST_NEXT(item, link), 1);             \
	     (item) = (next))
#endif

#endif
