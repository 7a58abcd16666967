/* The environment, which a set-id program must not trust. */
#ifndef ET_SYS_ENV_H
#define ET_SYS_ENV_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline const char *
et_env(const char *name)
{
	return secure_getenv(name);
}

/* Eventail's own switches are on when set to anything but "" or "0". */
static inline bool
et_env_switch(const char *name)
{
	const char *value = et_env(name);
	return value != NULL && value[0] != '\0' && strcmp(value, "0") != 0;
}

#endif
