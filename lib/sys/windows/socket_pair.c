/* Windows has no socketpair, so two TCP sockets are connected over loopback. */
#include "sys/windows/socket_pair.h"

#include "sys/windows/result.h"

/* Any process can connect to the listener, and must not become the other end. */
static bool
are_peers(et_socket_t connected, const struct sockaddr_in *accepted_from)
{
	struct sockaddr_in own;
	return et_socket_local_address(connected, (struct sockaddr *)&own,
	                               &(socklen_t){ sizeof own }) == 0 &&
	       own.sin_port == accepted_from->sin_port &&
	       own.sin_addr.s_addr == accepted_from->sin_addr.s_addr;
}

/* Returns the accepted end. */
static et_socket_t
join(et_socket_t listener, et_socket_t client, enum et_socket_flags flags)
{
	struct sockaddr_in v4 = { .sin_family = AF_INET,
		                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *address = (struct sockaddr *)&v4;
	socklen_t len = sizeof v4;
	int err;
	if ((err = et_socket_bind(listener, address, len)) ||
	    (err = et_socket_listen(listener, 1)) ||
	    (err = et_socket_local_address(listener, address, &len)) ||
	    (err = et_socket_connect(client, address, len)))
		return err;
	et_socket_t accepted = et_socket_accept(listener, address, &len, flags);
	if (accepted < 0 || are_peers(client, &v4))
		return accepted;
	et_socket_close(accepted);
	return -ECONNABORTED;
}

int
et_loopback_pair(et_socket_t pair[2], bool inheritable)
{
	enum et_socket_flags flags = inheritable ? 0 : ET_SOCKET_CLOSE_ON_EXEC;
	et_socket_t listener = et_socket_open(AF_INET, SOCK_STREAM, flags);
	if (listener < 0)
		return (int)listener;
	et_socket_t client = et_socket_open(AF_INET, SOCK_STREAM, flags);
	et_socket_t accepted = client < 0 ? client : join(listener, client, flags);
	et_socket_close(listener);
	if (accepted < 0) {
		if (client >= 0)
			et_socket_close(client);
		return (int)accepted;
	}
	/* The pair stands in for a Unix one, which delays nothing. */
	et_socket_set_option(pair[0] = client, ET_OPTION_NO_DELAY, 1);
	et_socket_set_option(pair[1] = accepted, ET_OPTION_NO_DELAY, 1);
	return 0;
}

/* A program may hand one end to a child process. */
int
et_socket_pair(int family, int type, int protocol, et_socket_t pair[2])
{
	if ((family != AF_INET && family != AF_UNIX) || protocol != 0)
		return -EAFNOSUPPORT;
	return type == SOCK_STREAM ? et_loopback_pair(pair, true) : -EOPNOTSUPP;
}
