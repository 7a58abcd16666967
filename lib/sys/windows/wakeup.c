/* A wake-up is a byte on a socket pair, which either backend can watch. */
#include "sys/wakeup.h"

#include "sys/thread.h"
#include "sys/windows/socket_pair.h"

/* Sends in progress. It is in no wake-up, since the send itself may lead to that being freed. */
static atomic_int senders;

int
et_wakeup_open(struct et_wakeup *wakeup, bool as_pipe)
{
	et_socket_t ends[2];
	int err = et_loopback_pair(ends, false);
	if (err != 0)
		return err;
	wakeup->read_fd = (int)ends[0];
	wakeup->write_fd = (int)ends[1];
	wakeup->pending = false;
	if ((err = et_socket_add_flags(ends[0], ET_SOCKET_NONBLOCKING)) ||
	    (err = et_socket_add_flags(ends[1], ET_SOCKET_NONBLOCKING)))
		et_wakeup_close(wakeup);
	return err;
}

void
et_wakeup_close(struct et_wakeup *wakeup)
{
	int write_fd = atomic_exchange(&wakeup->write_fd, -1);
	if (write_fd < 0)
		return;
	et_spin_until_zero(&senders);
	et_socket_close(write_fd);
	et_socket_close(wakeup->read_fd);
	wakeup->read_fd = -1;
}

void
et_wakeup_close_in_use(struct et_wakeup *wakeup)
{
	et_wakeup_close(wakeup);
}

void
et_wakeup_enter_child(void)
{
}

void
et_wakeup_send(struct et_wakeup *wakeup)
{
	if (atomic_exchange(&wakeup->pending, true))
		return;
	int before = WSAGetLastError();
	senders++;
	int fd = wakeup->write_fd;
	if (fd < 0 || et_socket_send(fd, "", 1) < 0)
		wakeup->pending = false;
	senders--;
	WSASetLastError(before);
}

void
et_wakeup_clear(struct et_wakeup *wakeup, bool edge_triggered)
{
	char bytes[64];
	while (et_socket_receive(wakeup->read_fd, bytes, sizeof bytes) == sizeof bytes)
		continue;
	atomic_exchange(&wakeup->pending, false); /* Also acquires what the wakers wrote. */
}
