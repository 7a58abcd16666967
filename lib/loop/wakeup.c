#include "loop/wakeup.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#ifdef HAVE_SYS_EVENTFD_H
#include <sys/eventfd.h>
#endif

int
et_wakeup_open(struct et_wakeup *wakeup)
{
	int fds[2];
#ifdef HAVE_SYS_EVENTFD_H
	fds[0] = fds[1] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (fds[0] < 0)
		return -errno;
#else
	if (pipe2(fds, O_CLOEXEC | O_NONBLOCK) < 0)
		return -errno;
#endif
	wakeup->read_fd = fds[0];
	wakeup->write_fd = fds[1];
	wakeup->rung = false;
	return 0;
}

void
et_wakeup_close(struct et_wakeup *wakeup)
{
	if (wakeup->write_fd != wakeup->read_fd)
		close(wakeup->write_fd);
	if (wakeup->read_fd >= 0)
		close(wakeup->read_fd);
	wakeup->read_fd = wakeup->write_fd = -1;
}

void
et_wakeup_ring(struct et_wakeup *wakeup)
{
	if (wakeup->write_fd < 0 || atomic_exchange(&wakeup->rung, true))
		return;
	int saved_errno = errno;
	if (write(wakeup->write_fd, &(uint64_t){ 1 }, sizeof(uint64_t)) < 0)
		wakeup->rung = false;
	errno = saved_errno;
}

void
et_wakeup_heard(struct et_wakeup *wakeup, bool edge_triggered)
{
	/* Each write to an eventfd is a new edge, and its 64-bit count will not fill. */
	uint64_t rings[8];
	if (!edge_triggered || wakeup->read_fd != wakeup->write_fd) {
		while (read(wakeup->read_fd, rings, sizeof rings) == sizeof rings)
			continue;
	}
	atomic_exchange(&wakeup->rung, false); /* Also acquires what the ringers wrote. */
}
