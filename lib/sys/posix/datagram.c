/* Datagrams, and the control messages that carry their local address. */
#include "sys/datagram.h"

#include <string.h>

#include "sys/posix/result.h"

enum { SEND_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL };

/* How the local address of an IPv4 datagram is asked for, reported and given. */
#if defined(IP_RECVDSTADDR) && defined(IP_SENDSRCADDR)
enum { ASK_FOR_V4 = IP_RECVDSTADDR, GOT_V4 = IP_RECVDSTADDR, SEND_V4 = IP_SENDSRCADDR };
typedef struct in_addr v4_control;
#define V4_ADDRESS(control) (control)
#else
enum { ASK_FOR_V4 = IP_PKTINFO, GOT_V4 = IP_PKTINFO, SEND_V4 = IP_PKTINFO };
typedef struct in_pktinfo v4_control;
#ifdef __APPLE__ /* It reports in one field and sends from another. */
#define V4_RECEIVED_AT(control) ((control).ipi_addr)
#endif
#define V4_ADDRESS(control) ((control).ipi_spec_dst)
#endif
#ifndef V4_RECEIVED_AT
#define V4_RECEIVED_AT V4_ADDRESS
#endif

/* Room for what the kernel says of a datagram, which is more if the program has set options. */
struct control {
	_Alignas(struct cmsghdr) char bytes[128];
};

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_storage storage;
};

bool
et_datagram_report_local_address(et_socket_t fd)
{
	union address bound = { 0 };
	const int on = 1;
	if (getsockname(fd, &bound.any, &(socklen_t){ sizeof bound }) < 0)
		return false;
	if (bound.any.sa_family == AF_INET && bound.v4.sin_addr.s_addr == htonl(INADDR_ANY))
		return setsockopt(fd, IPPROTO_IP, ASK_FOR_V4, &on, sizeof on) == 0;
	return bound.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr) &&
	       setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof on) == 0;
}

static bool
get_control(const struct cmsghdr *control, int level, int type, void *data, size_t size)
{
	if (control->cmsg_level != level || control->cmsg_type != type ||
	    control->cmsg_len != CMSG_LEN(size))
		return false;
	memcpy(data, CMSG_DATA(control), size);
	return true;
}

static void
read_local_address(struct msghdr *message, struct et_local_address *local)
{
	local->family = AF_UNSPEC;
	for (struct cmsghdr *each = CMSG_FIRSTHDR(message); each != NULL;
	     each = CMSG_NXTHDR(message, each)) {
		v4_control v4;
		if (get_control(each, IPPROTO_IP, GOT_V4, &v4, sizeof v4))
			*local = (struct et_local_address){ AF_INET, .v4 = V4_RECEIVED_AT(v4) };
		struct in6_pktinfo v6;
		if (get_control(each, IPPROTO_IPV6, IPV6_PKTINFO, &v6, sizeof v6))
			*local = (struct et_local_address){ AF_INET6, .v6 = v6.ipi6_addr };
	}
}

ssize_t
et_datagram_receive(et_socket_t fd, void *out, size_t room, struct sockaddr *from,
                    socklen_t *from_len, struct et_local_address *local)
{
	if (local == NULL)
		return et_or_errno(recvfrom(fd, out, room, MSG_DONTWAIT, from, from_len));

	struct control control;
	struct msghdr message = {
		.msg_name = from,
		.msg_namelen = *from_len,
		.msg_iov = &(struct iovec){ out, room },
		.msg_iovlen = 1,
		.msg_control = control.bytes,
		.msg_controllen = sizeof control.bytes,
	};
	ssize_t len = et_or_errno(recvmsg(fd, &message, MSG_DONTWAIT));
	*from_len = message.msg_namelen;
	if (len >= 0)
		read_local_address(&message, local);
	return len;
}

static void
set_control(struct msghdr *message, int level, int type, const void *data, size_t size)
{
	struct cmsghdr *control = message->msg_control;
	control->cmsg_level = level;
	control->cmsg_type = type;
	control->cmsg_len = CMSG_LEN(size);
	memcpy(CMSG_DATA(control), data, size);
	message->msg_controllen = CMSG_SPACE(size);
}

static int
send_from(et_socket_t fd, struct iovec data, const struct sockaddr *to, socklen_t to_len,
          const struct et_local_address *local)
{
	struct control control = { 0 };
	struct msghdr message = {
		.msg_name = (void *)to,
		.msg_namelen = to_len,
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control.bytes,
	};
	if (local->family == AF_INET) {
		v4_control v4 = { 0 };
		V4_ADDRESS(v4) = local->v4;
		set_control(&message, IPPROTO_IP, SEND_V4, &v4, sizeof v4);
	}
	if (local->family == AF_INET6) {
		struct in6_pktinfo v6 = { .ipi6_addr = local->v6 };
		set_control(&message, IPPROTO_IPV6, IPV6_PKTINFO, &v6, sizeof v6);
	}
	return sendmsg(fd, &message, SEND_FLAGS) < 0 ? -errno : 0;
}

/* A local address that cannot send, such as a multicast one, leaves the choice to the route. */
int
et_datagram_send(et_socket_t fd, const void *data, size_t len, const struct sockaddr *to,
                 socklen_t to_len, const struct et_local_address *local)
{
	to_len = et_exact_address_length(to, to_len);
	if (local->family != AF_UNSPEC) {
		int err = send_from(fd, (struct iovec){ (void *)data, len }, to, to_len, local);
		if (err == 0 || err == -EAGAIN || err == -EINTR)
			return err;
	}
	return sendto(fd, data, len, SEND_FLAGS, to_len > 0 ? to : NULL, to_len) < 0 ? -errno : 0;
}

static in_port_t *
port_of(union address *address)
{
	return address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port;
}

/* Linux frees a port of its own choosing on disconnection, so that has to be bound again. */
int
et_datagram_disconnect(et_socket_t fd)
{
	union address before = { 0 }, after = { 0 };
	socklen_t len = sizeof before;
	int err = et_socket_local_address(fd, &before.any, &len);
	if (err != 0 || (err = et_socket_disconnect(fd)) != 0)
		return err;
	if (et_socket_local_address(fd, &after.any, &len) == 0 && *port_of(&after) == 0) {
		*port_of(&after) = *port_of(&before);
		et_socket_bind(fd, &after.any, len); /* If it was taken, the next send picks one. */
	}
	return 0;
}
