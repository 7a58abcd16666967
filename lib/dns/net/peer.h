/* The address of the other end of a DNS exchange. */
#ifndef ET_DNS_NET_PEER_H
#define ET_DNS_NET_PEER_H

#include "sys/datagram.h"

enum { ET_DNS_PEER_TEXT_SIZE = INET6_ADDRSTRLEN + sizeof "[]:65535" };

struct et_dns_peer {
	socklen_t size;                /* 0 if there is no address. */
	struct et_local_address local; /* The one that it sent to, if the socket has several. */
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_storage storage;
	};
};

/* In network byte order. */
in_port_t *et_dns_port_of(struct et_dns_peer *peer);

/* Any form that evutil_parse_sockaddr_port takes. */
bool et_dns_parse_peer(const char *text, struct et_dns_peer *peer);

/* With its port. Returns `text`. */
const char *et_dns_peer_text(const struct et_dns_peer *peer, char text[ET_DNS_PEER_TEXT_SIZE]);

#endif
