/* RFC 2181 section 4.1: a reply comes from the address that its query went to. A socket that is
 * bound to every address has to ask which that was, and to name it when it sends. */
#ifndef ET_DNS_NET_OWN_ADDRESS_H
#define ET_DNS_NET_OWN_ADDRESS_H

#include "dns/net/socket.h"

/* Room for what the kernel says of a datagram, which is more if the program has set options. */
struct et_dns_control {
	_Alignas(struct cmsghdr) char bytes[128];
};

/* Returns whether the socket needs this, and the kernel will now tell. */
bool et_dns_ask_for_own_addresses(int fd);

/* Sets `peer->own` from a message that was received. */
void et_dns_read_own_address(struct msghdr *message, struct et_dns_peer *peer);

/* sendto, from `to->own`. */
ssize_t et_dns_send_from_own_address(int fd, const struct et_dns_peer *to, const uint8_t *bytes,
                                     size_t len, int flags);

#endif
