/* News of child processes, for libev. */
#ifndef ET_SYS_CHILD_H
#define ET_SYS_CHILD_H

#include <stdbool.h>

struct et_child_change {
	int pid;
	int status; /* As from waitpid. */
	bool ended; /* Otherwise it stopped or continued. */
};

/* Takes one change of any child, and reaps the child if it ended. False if there is none now. */
bool et_child_take_change(struct et_child_change *change);

#endif
