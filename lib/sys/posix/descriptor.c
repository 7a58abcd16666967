#include "sys/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>

bool
et_fd_is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

bool
et_fd_is_regular_file(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}
