#include "sys/path.h"

#include <stdio.h>
#include <unistd.h>

#include "sys/alloc.h"

char *
et_path_absolute(const char *path)
{
	char folder[ET_PATH_MAX], joined[2 * ET_PATH_MAX];
	if (path[0] == '/' || getcwd(folder, sizeof folder) == NULL)
		return et_strdup(path);
	snprintf(joined, sizeof joined, "%s/%s", folder, path);
	return et_strdup(joined);
}
