/* The environment, which a set-id program must not trust. */
#ifndef ET_SYS_ENV_H
#define ET_SYS_ENV_H

#include <stdbool.h>

/* NULL if it is unset, or not to be trusted. */
const char *et_env(const char *name);

/* Eventail's own switches are on when set to anything but "" or "0". */
bool et_env_switch(const char *name);

/* Whether the user asks us to keep to libevent's system calls, for a sandbox or a wrapper that
 * knows no others. This searches the environment; a base remembers the answer. */
bool et_classic_io(void);

#endif
