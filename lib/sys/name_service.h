/* What the system knows about names: of hosts, services and network interfaces. */
#ifndef ET_SYS_NAME_SERVICE_H
#define ET_SYS_NAME_SERVICE_H

#ifndef _WIN32
#include <netdb.h>
#endif

#include "sys/address.h"
#include "sys/compiler.h"
#include "sys/path.h"

/* The system's getaddrinfo, which blocks. 0 or an EAI_ code. */
int et_system_getaddrinfo(const char *node, const char *service, const struct addrinfo *hints,
                          struct addrinfo **list);
void et_system_freeaddrinfo(struct addrinfo *list);
const char *et_system_gai_strerror(int code);

enum { ET_MAX_HOST_TEXT = 1025 }; /* NI_MAXHOST, which not every system shows. */

/* An address as the system writes it, with its zone and without its port. No name is looked up. */
bool et_numeric_host(const struct sockaddr *address, socklen_t len, char *text, size_t room);

/* The port of a service such as "http", or -1. `protocol` is an IPPROTO_ value, or 0 for any. */
int et_service_port(const char *name, int protocol);

/* This machine's name, ended by a NUL. */
bool et_host_name(char *name, size_t room);

/* The index of the interface with this name of `len` bytes, or 0. */
unsigned et_interface_index(const char *name, size_t len);

/* Calls `visit` with each address of each interface; with none, if the system will not tell. */
void et_visit_local_addresses(void (*visit)(const struct sockaddr *address, void *arg), void *arg);

/* Where the hosts file is: a constant, or `path` filled in. */
const char *et_hosts_path(char path[ET_PATH_MAX]);

enum { ET_MAX_RESOLVER_SETTINGS = 4096 };

/* The name servers and search domains, in the words of a resolv.conf. 0 or -errno, which is
 * -ENOTSUP on a system that has that file. */
int et_describe_name_servers(char settings[ET_MAX_RESOLVER_SETTINGS]);

#endif
