#include "dns/net/own_address.h"

#include <string.h>

bool
et_dns_ask_for_own_addresses(int fd)
{
	struct et_dns_peer bound = { .size = sizeof bound.storage };
	const int on = 1;
	if (getsockname(fd, &bound.any, &bound.size) < 0)
		return false;
#ifdef IP_PKTINFO
	if (bound.any.sa_family == AF_INET && bound.v4.sin_addr.s_addr == htonl(INADDR_ANY))
		return setsockopt(fd, IPPROTO_IP, IP_PKTINFO, &on, sizeof on) == 0;
#endif
	return bound.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr) &&
	       setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof on) == 0;
}

void
et_dns_read_own_address(struct msghdr *message, struct et_dns_peer *peer)
{
	peer->own.family = AF_UNSPEC;
	for (struct cmsghdr *each = CMSG_FIRSTHDR(message); each != NULL;
	     each = CMSG_NXTHDR(message, each)) {
#ifdef IP_PKTINFO
		struct in_pktinfo v4;
		if (each->cmsg_level == IPPROTO_IP && each->cmsg_type == IP_PKTINFO &&
		    each->cmsg_len == CMSG_LEN(sizeof v4)) {
			memcpy(&v4, CMSG_DATA(each), sizeof v4);
			peer->own = (struct et_dns_own_address){ AF_INET, .v4 = v4.ipi_spec_dst };
		}
#endif
		struct in6_pktinfo v6;
		if (each->cmsg_level == IPPROTO_IPV6 && each->cmsg_type == IPV6_PKTINFO &&
		    each->cmsg_len == CMSG_LEN(sizeof v6)) {
			memcpy(&v6, CMSG_DATA(each), sizeof v6);
			peer->own = (struct et_dns_own_address){ AF_INET6, .v6 = v6.ipi6_addr };
		}
	}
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

ssize_t
et_dns_send_from_own_address(int fd, const struct et_dns_peer *to, const uint8_t *bytes, size_t len,
                             int flags)
{
	struct et_dns_control control = { 0 };
	struct msghdr message = {
		.msg_name = (void *)&to->any,
		.msg_namelen = to->size,
		.msg_iov = &(struct iovec){ (void *)bytes, len },
		.msg_iovlen = 1,
		.msg_control = control.bytes,
	};
#ifdef IP_PKTINFO
	if (to->own.family == AF_INET) {
		struct in_pktinfo v4 = { .ipi_spec_dst = to->own.v4 };
		set_control(&message, IPPROTO_IP, IP_PKTINFO, &v4, sizeof v4);
	}
#endif
	if (to->own.family == AF_INET6) {
		struct in6_pktinfo v6 = { .ipi6_addr = to->own.v6 };
		set_control(&message, IPPROTO_IPV6, IPV6_PKTINFO, &v6, sizeof v6);
	}
	return sendmsg(fd, &message, flags);
}
