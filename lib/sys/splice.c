#include "sys/splice.h"

#include <fcntl.h>

#ifdef SPLICE_F_NONBLOCK
#include <unistd.h>

#include "sys/sigpipe.h"

int
et_splice_open(struct et_splice_pipe *pipe, size_t size)
{
	int fds[2];
	if (pipe2(fds, O_NONBLOCK | O_CLOEXEC) < 0)
		return -errno;
	fcntl(fds[0], F_SETPIPE_SZ, (int)size); /* A smaller one only takes more turns. */
	*pipe = (struct et_splice_pipe){ fds[0], fds[1] };
	return 0;
}

void
et_splice_close(const struct et_splice_pipe *pipe)
{
	et_socket_close(pipe->read_end);
	et_socket_close(pipe->write_end);
}

ssize_t
et_splice_in(const struct et_splice_pipe *pipe, et_socket_t from, size_t limit)
{
	ssize_t count = splice(from, NULL, pipe->write_end, NULL, limit, SPLICE_F_NONBLOCK);
	if (count >= 0)
		return count;
	bool refused = errno == EINVAL || errno == EOPNOTSUPP || errno == EPERM || errno == EACCES;
	return refused ? -ENOSYS : -errno;
}

ssize_t
et_splice_out(const struct et_splice_pipe *pipe, et_socket_t to, size_t len)
{
	struct et_sigpipe_hold hold;
	et_sigpipe_hold(&hold);
	ssize_t count = splice(pipe->read_end, NULL, to, NULL, len, SPLICE_F_NONBLOCK);
	if (count < 0)
		count = -errno;
	/* A short count may hide the failure of a later part. */
	et_sigpipe_release(&hold, count != (ssize_t)len);
	return count;
}
#else
int
et_splice_open(struct et_splice_pipe *pipe, size_t size)
{
	return -ENOSYS;
}

void
et_splice_close(const struct et_splice_pipe *pipe)
{
}

ssize_t
et_splice_in(const struct et_splice_pipe *pipe, et_socket_t from, size_t limit)
{
	return -ENOSYS;
}

ssize_t
et_splice_out(const struct et_splice_pipe *pipe, et_socket_t to, size_t len)
{
	return -ENOSYS;
}
#endif
