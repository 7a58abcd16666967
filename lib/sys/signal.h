/* How the process receives signals: by a handler, or blocked and read from a signalfd. Whatever is
 * replaced is remembered, to be put back. The caller serialises all calls that change something. */
#ifndef ET_SYS_SIGNAL_H
#define ET_SYS_SIGNAL_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { ET_NSIG = NSIG }; /* One more than the highest number. */

typedef void et_signal_fn(int number);

/* What becomes of a signal once we are done with it. */
enum et_signal_afterwards { ET_SIGNAL_AS_BEFORE, ET_SIGNAL_DEFAULT };

/* The handler stays installed, and no other signal interrupts it. 0 or -errno. */
int et_signal_set_handler(int number, et_signal_fn *handler);
void et_signal_unset_handler(int number, enum et_signal_afterwards afterwards);

/* For the calling thread. 0 or -errno. */
int et_signal_block(int number);
void et_signal_unblock(int number, enum et_signal_afterwards afterwards);

bool et_signalfd_exists(void);

/* Has `fd` receive the wanted signals and no others; -1 opens a new one. Returns it, or -errno. */
int et_signalfd_update(int fd, const atomic_bool wanted[ET_NSIG]);

/* Calls `fn` for each signal that is waiting. */
void et_signalfd_read(int fd, et_signal_fn *fn);

#endif
