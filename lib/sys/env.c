#include "sys/env.h"

#include <string.h>

bool
et_env_switch(const char *name)
{
	const char *value = et_env(name);
	return value != NULL && value[0] != '\0' && strcmp(value, "0") != 0;
}

bool
et_classic_io(void)
{
	return et_env_switch("EVENTAIL_CLASSIC_IO");
}
