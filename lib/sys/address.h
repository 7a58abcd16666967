/* The system's types and constants for socket addresses, and its byte-order macros. */
#ifndef ET_SYS_ADDRESS_H
#define ET_SYS_ADDRESS_H

#include <sys/types.h>

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#endif
