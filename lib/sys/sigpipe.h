/* Keeps SIGPIPE from the program during calls that cannot be told not to raise it. */
#ifndef ET_SYS_SIGPIPE_H
#define ET_SYS_SIGPIPE_H

#include <stdbool.h>

struct et_sigpipe_hold {
	bool was_blocked, was_pending;
};

/* Whether the program ignores it, so that there is no need for a hold. */
bool et_sigpipe_is_ignored(void);

/* Blocks it on this thread. */
void et_sigpipe_hold(struct et_sigpipe_hold *hold);

/* Discards the one that was raised meanwhile, if the program had none pending. Keeps errno. */
void et_sigpipe_release(const struct et_sigpipe_hold *hold, bool may_have_raised);

#endif
