/* Telling an object that its base is being freed. These calls are thread-safe. */
#ifndef ET_EVENT_FREE_HOOK_H
#define ET_EVENT_FREE_HOOK_H

#include "sys/queue.h"

#include <event2/event.h>

#include "sys/compiler.h"

/* For an object that may outlive its base, or that only the base still leads to. Freeing the base
 * deletes its events, removes the hook and calls `fn`, which may use the base one last time but
 * calls nothing of the program's. It does not keep the loop alive. */
struct et_free_hook {
	LIST_ENTRY(et_free_hook) link;
	void (*fn)(struct et_free_hook *hook);
};

ET_PRIVATE_EXPORT void et_free_hook_add(struct event_base *base, struct et_free_hook *hook);
ET_PRIVATE_EXPORT void et_free_hook_remove(struct event_base *base, struct et_free_hook *hook);

#endif
