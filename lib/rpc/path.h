/* The HTTP path at which a procedure is served. */
#ifndef ET_RPC_PATH_H
#define ET_RPC_PATH_H

#include <stddef.h>

/* With its NUL. */
size_t et_rpc_path_size(const char *name);
void et_rpc_write_path(char *path, const char *name);

#endif
