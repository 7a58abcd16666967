#include "sys/hooks.h"

struct et_hooks et_hooks;
