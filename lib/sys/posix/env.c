#include "sys/env.h"

#include <stdlib.h>

const char *
et_env(const char *name)
{
	return secure_getenv(name);
}
