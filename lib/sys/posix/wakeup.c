#include "sys/wakeup.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sys/socket.h"
#include "sys/thread.h"

/* Only epoll is known to report each write to an eventfd that is never read. */
#if defined(HAVE_SYS_EVENTFD_H) && defined(HAVE_SYS_EPOLL_H)
#define USE_EVENTFD
#include <sys/eventfd.h>
#endif

/* Sends in progress. The count is global because a woken loop may free its wake-up at once. */
static atomic_int writers;

static int
open_ends(int fds[2], bool as_pipe)
{
#ifdef USE_EVENTFD
	if (!as_pipe)
		return fds[0] = fds[1] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
#endif
#ifdef HAVE_PIPE2
	return pipe2(fds, O_CLOEXEC | O_NONBLOCK);
#else
	if (pipe(fds) < 0)
		return -1;
	if (et_socket_add_flags(fds[0], ET_SOCKET_OURS) == 0 &&
	    et_socket_add_flags(fds[1], ET_SOCKET_OURS) == 0)
		return 0;
	et_socket_close(fds[0]);
	et_socket_close(fds[1]);
	return -1;
#endif
}

int
et_wakeup_open(struct et_wakeup *wakeup, bool as_pipe)
{
	int fds[2];
	if (open_ends(fds, as_pipe) < 0)
		return -errno;
	wakeup->read_fd = fds[0];
	wakeup->write_fd = fds[1];
	wakeup->pending = false;
	return 0;
}

static void
close_ends(struct et_wakeup *wakeup, int write_fd)
{
	if (write_fd != wakeup->read_fd)
		close(write_fd);
	if (wakeup->read_fd >= 0)
		close(wakeup->read_fd);
	wakeup->read_fd = -1;
}

void
et_wakeup_close(struct et_wakeup *wakeup)
{
	close_ends(wakeup, atomic_exchange(&wakeup->write_fd, -1));
}

void
et_wakeup_close_in_use(struct et_wakeup *wakeup)
{
	int write_fd = atomic_exchange(&wakeup->write_fd, -1);
	et_spin_until_zero(&writers);
	close_ends(wakeup, write_fd);
}

void
et_wakeup_enter_child(void)
{
	writers = 0;
}

void
et_wakeup_send(struct et_wakeup *wakeup)
{
	if (atomic_exchange(&wakeup->pending, true))
		return;
	/* A thread that was cancelled in the write would leave it pending for ever. */
	int saved_errno = errno, cancel_state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	writers++;
	int fd = wakeup->write_fd;
	if (fd < 0 || write(fd, &(uint64_t){ 1 }, sizeof(uint64_t)) < 0)
		wakeup->pending = false;
	writers--;
	pthread_setcancelstate(cancel_state, &cancel_state);
	errno = saved_errno;
}

void
et_wakeup_clear(struct et_wakeup *wakeup, bool edge_triggered)
{
	/* Each write to an eventfd is a new edge, and its 64-bit count will not fill. */
	uint64_t drained[8];
	if (!edge_triggered || wakeup->read_fd != wakeup->write_fd) {
		while (read(wakeup->read_fd, drained, sizeof drained) == sizeof drained)
			continue;
	}
	atomic_exchange(&wakeup->pending, false); /* Also acquires what the wakers wrote. */
}
