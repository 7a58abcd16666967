/* The system's types and constants for socket addresses, and its byte-order macros. */
#ifndef ET_SYS_ADDRESS_H
#define ET_SYS_ADDRESS_H

#include <stdint.h>
#include <sys/types.h>

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>

#include <afunix.h>

typedef ADDRESS_FAMILY sa_family_t;
typedef USHORT in_port_t;
typedef uint32_t in_addr_t;
#define IN_LOOPBACKNET 127
#else
#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#endif

#include "sys/compiler.h"

/* The BSDs' addresses begin with their length, which programs there pass on to the system. */
static inline void
et_set_address_length(struct sockaddr *address, size_t len)
{
#ifdef SIN6_LEN
	address->sa_len = (uint8_t)len;
#endif
}

/* The BSDs refuse an address that is longer than its family's, such as a sockaddr_storage. */
static inline socklen_t
et_exact_address_length(const struct sockaddr *address, socklen_t len)
{
#ifdef SIN6_LEN
	if (address != NULL && len > sizeof(struct sockaddr_in) && address->sa_family == AF_INET)
		return sizeof(struct sockaddr_in);
	if (address != NULL && len > sizeof(struct sockaddr_in6) && address->sa_family == AF_INET6)
		return sizeof(struct sockaddr_in6);
#endif
	return len;
}

/* inet_pton for IPv6. `address` need not be aligned. */
bool et_parse_strict_ipv6(const char *text, void *address);

#endif
