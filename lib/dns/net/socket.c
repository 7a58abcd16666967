#include "dns/net/socket.h"

void
et_dns_socket_init(struct et_dns_socket *socket, struct event_base *base, et_socket_t fd,
                   event_callback_fn ready, void *arg)
{
	socket->fd = fd;
	event_assign(&socket->readable, base, fd, EV_READ | EV_PERSIST, ready, arg);
	event_assign(&socket->writable, base, fd, EV_WRITE, ready, arg);
}

void
et_dns_forget_event(struct event *ev)
{
	if (ev->ev_base != NULL) {
		event_del(ev);
		event_debug_unassign(ev);
		ev->ev_base = NULL;
	}
}

et_socket_t
et_dns_socket_detach(struct et_dns_socket *socket)
{
	et_socket_t fd = socket->fd;
	event_del(&socket->readable);
	event_del(&socket->writable);
	et_base_release_fd(socket->readable.ev_base, fd);
	event_debug_unassign(&socket->readable);
	event_debug_unassign(&socket->writable);
	return fd;
}

bool
et_dns_would_block(ssize_t result)
{
	return result == -EAGAIN || result == -EINTR;
}
