#include "rpc/path.h"

#include "sys/text.h"

static const char prefix[] = "/.rpc.";

size_t
et_rpc_path_size(const char *name)
{
	return sizeof prefix + strlen(name);
}

void
et_rpc_write_path(char *path, const char *name)
{
	*et_write_text(et_write_text(path, prefix), name) = '\0';
}
