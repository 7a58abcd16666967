/* The HTTP path at which a procedure is served. */
#ifndef ET_RPC_PATH_H
#define ET_RPC_PATH_H

#include <string.h>

#define ET_RPC_PATH_PREFIX "/.rpc."

/* With its NUL. */
static inline size_t
et_rpc_path_size(const char *name)
{
	return sizeof ET_RPC_PATH_PREFIX + strlen(name);
}

static inline void
et_rpc_write_path(char *path, const char *name)
{
	stpcpy(stpcpy(path, ET_RPC_PATH_PREFIX), name);
}

#endif
