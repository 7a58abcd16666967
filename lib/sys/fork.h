/* Noticing a fork. Whatever a child must not share with its parent remembers et_fork_depth as it is
 * made, and is inherited if that has changed since. */
#ifndef ET_SYS_FORK_H
#define ET_SYS_FORK_H

#include <stdbool.h>

/* Goes up in the child of each fork, once et_watch_forks has succeeded. */
extern unsigned et_fork_depth;

/* False if memory ran out. It may be called any number of times, on any thread. */
bool et_watch_forks(void);

/* Has `fn` called in the child of each later fork. False if memory ran out. */
bool et_call_in_children(void (*fn)(void));

/* Costs a system call, but also notices a fork that bypasses the C library. */
long et_process_id(void);

#endif
