/* Installs the system's locks as the thread hooks. */
#ifndef ET_PTHREADS_LOCKS_H
#define ET_PTHREADS_LOCKS_H

#include <stdbool.h>

/* As evthread_use_pthreads. */
int et_use_native_locks(bool inherit_priority);

#endif
