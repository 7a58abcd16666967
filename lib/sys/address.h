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

/* inet_pton for IPv6. `address` need not be aligned. */
bool et_parse_strict_ipv6(const char *text, void *address);

#endif
