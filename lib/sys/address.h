/* The system's types and constants for socket addresses, and its byte-order macros. */
#ifndef ET_SYS_ADDRESS_H
#define ET_SYS_ADDRESS_H

#include <sys/types.h>

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sys/compiler.h"

/* inet_pton for IPv6. `address` need not be aligned. */
bool et_parse_strict_ipv6(const char *text, void *address);

#endif
