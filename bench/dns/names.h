/* What the DNS workloads share: the names to look up, and a socket to serve them on. */
#ifndef BENCH_DNS_NAMES_H
#define BENCH_DNS_NAMES_H

#include "harness/bench.h"

#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>

enum { NAME_COUNT = 256, NAME_ROOM = 64, LOOKUPS_PER_BATCH = 256 };

/* Names of 16 to 41 characters, as a client meets them. */
static inline const char *
next_name(void)
{
	static char names[NAME_COUNT][NAME_ROOM];
	static unsigned turn;
	char *name = names[turn++ % NAME_COUNT];
	if (name[0] == '\0')
		snprintf(name, NAME_ROOM, "%.*s%u.example.test", 3 + (int)bench_random(22),
		         "static-content-eu-central", bench_random(10000));
	return name;
}

static inline int
udp_server_socket(struct sockaddr_in *address)
{
	socklen_t len = sizeof *address;
	*address = (struct sockaddr_in){ .sin_family = AF_INET,
		                         .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	bench_check(bind(fd, (struct sockaddr *)address, len) == 0);
	bench_check(getsockname(fd, (struct sockaddr *)address, &len) == 0);
	return fd;
}

#endif
