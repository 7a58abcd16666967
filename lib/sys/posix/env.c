#include "sys/env.h"

#include <stdlib.h>
#include <unistd.h>

const char *
et_env(const char *name)
{
#ifdef HAVE_SECURE_GETENV
	return secure_getenv(name);
#else
	return issetugid() ? NULL : getenv(name);
#endif
}
