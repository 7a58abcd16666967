/* Naming the program's function that a library callback is in, for the slow log and the timeline.
 */
#ifndef ET_EVENT_CALLEE_H
#define ET_EVENT_CALLEE_H

#include <event2/util.h>

#include "sys/hooks.h"

typedef void et_any_fn(void);

struct et_callee {
	et_any_fn *fn;
	evutil_socket_t fd; /* Negative: the caller's. */
};

/* Says which function this thread's running callback is in from now on. Returns the one before. */
ET_PRIVATE_EXPORT struct et_callee et_switch_callee(struct et_callee next);

/* Runs `statement`, which calls the program's function `function` on behalf of `descriptor` (or
 * -1), so that the log of slow callbacks and the timeline can name it. */
#define ET_CALL_PROGRAM(function, descriptor, statement)                                           \
	do {                                                                                       \
		bool naming_ = et_unlikely(et_hooks.naming_callbacks);                             \
		struct et_callee caller_ = { 0 };                                                  \
		if (naming_)                                                                       \
			caller_ = et_switch_callee(                                                \
				(struct et_callee){ (et_any_fn *)(function), (descriptor) });      \
		statement;                                                                         \
		if (naming_)                                                                       \
			et_switch_callee(caller_);                                                 \
	} while (0)

#endif
