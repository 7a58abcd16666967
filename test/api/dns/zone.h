/* The library's own server, on one port for UDP and TCP, for tests that need some server. */
#ifndef TEST_API_DNS_ZONE_H
#define TEST_API_DNS_ZONE_H

#include "fixture.h"

/* Answers A and AAAA questions. The first letter of the name decides:
 *	b   100 IPv4 addresses, too many for plain UDP
 *	l   127.0.0.2 and 127.0.0.1
 *	n   no such name
 *	w   an alias of host.test
 * and any other name has 192.0.2.1 and 2001:db8::1. */
void serve_zone(struct evdns_server_request *request, void *unused);

struct zone {
	struct sockaddr_in address;
	struct evdns_server_port *udp, *tcp; /* The reference has no TCP. */
};

/* False if the library reported a failure; it must be closed all the same. */
bool open_zone(struct zone *zone);
void close_zone(struct zone *zone);

#endif
