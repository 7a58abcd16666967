/* A nameserver in a process of its own, so that a resolver is measured alone. */
#ifndef BENCH_DNS_NAMESERVER_H
#define BENCH_DNS_NAMESERVER_H

#include <netinet/in.h>

/* It gives every name one IPv4 address, and ends with the calling process. */
struct sockaddr_in start_nameserver(void);

#endif
