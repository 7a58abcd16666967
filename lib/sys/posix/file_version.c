#include "sys/file_version.h"

#include <sys/stat.h>

#include "sys/posix/stat_times.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static int64_t
ns_of(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

bool
et_file_version_of(const char *path, struct et_file_version *version)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
	*version = (struct et_file_version){ status.st_dev, status.st_ino, status.st_size,
		                             ns_of(status.st_mtim), ns_of(status.st_ctim) };
	return true;
}
