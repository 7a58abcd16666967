/* Datagrams. A reply leaves from the address that the route picks. */
#include "sys/datagram.h"

#include <mswsock.h>

#include "sys/windows/result.h"

#ifndef SIO_UDP_NETRESET /* Older MinGW headers lack it. */
#define SIO_UDP_NETRESET _WSAIOW(IOC_VENDOR, 15)
#endif

bool
et_datagram_report_local_address(et_socket_t fd)
{
	return false;
}

static bool
is_connected(et_socket_t fd)
{
	struct sockaddr_storage peer;
	return et_socket_peer_address(fd, (struct sockaddr *)&peer, &(socklen_t){ sizeof peer }) ==
	       0;
}

static void
stop_reporting(et_socket_t fd, DWORD kind)
{
	WSAIoctl(fd, kind, &(BOOL){ FALSE }, sizeof(BOOL), NULL, 0, &(DWORD){ 0 }, NULL, NULL);
}

/* An ICMP error fails the next receive even on a socket that is not connected, where it says
 * nothing of any datagram that is waiting. Further ones would keep waking the reader for nothing,
 * until it backed off. */
ssize_t
et_datagram_receive(et_socket_t fd, void *out, size_t room, struct sockaddr *from,
                    socklen_t *from_len, struct et_local_address *local)
{
	for (;;) {
		ssize_t len = et_or_socket_error(recvfrom(fd, out, (int)room, 0, from, from_len));
		if (len != -ECONNRESET && len != -ENETRESET)
			return len == -EMSGSIZE ? (ssize_t)room : len;
		if (is_connected(fd))
			return len == -ECONNRESET ? -ECONNREFUSED : -EHOSTUNREACH;
		stop_reporting(fd, len == -ECONNRESET ? SIO_UDP_CONNRESET : SIO_UDP_NETRESET);
	}
}

int
et_datagram_send(et_socket_t fd, const void *data, size_t len, const struct sockaddr *to,
                 socklen_t to_len, const struct et_local_address *local)
{
	int sent =
		et_or_socket_error(sendto(fd, data, (int)len, 0, to_len > 0 ? to : NULL, to_len));
	return sent == -ECONNRESET ? -ECONNREFUSED : ET_MIN(sent, 0);
}

int
et_datagram_disconnect(et_socket_t fd)
{
	return et_socket_disconnect(fd);
}
