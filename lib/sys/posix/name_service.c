/* Hosts, services and interfaces, as libc knows them. */
#include "sys/name_service.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

int
et_system_getaddrinfo(const char *node, const char *service, const struct addrinfo *hints,
                      struct addrinfo **list)
{
	return getaddrinfo(node, service, hints, list);
}

void
et_system_freeaddrinfo(struct addrinfo *list)
{
	freeaddrinfo(list);
}

const char *
et_system_gai_strerror(int code)
{
	return gai_strerror(code);
}

bool
et_numeric_host(const struct sockaddr *address, socklen_t len, char *text, size_t room)
{
	len = et_exact_address_length(address, len);
	return getnameinfo(address, len, text, room, NULL, 0, NI_NUMERICHOST) == 0;
}

int
et_service_port(const char *name, int protocol)
{
	const char *protocol_name = protocol == IPPROTO_TCP    ? "tcp"
	                            : protocol == IPPROTO_UDP  ? "udp"
	                            : protocol == IPPROTO_SCTP ? "sctp"
	                                                       : NULL;
#if HAVE_DECL_GETSERVBYNAME_R
	char scratch[1024];
	struct servent entry, *found = NULL;
	getservbyname_r(name, protocol_name, &entry, scratch, sizeof scratch, &found);
	return found != NULL ? ntohs((uint16_t)found->s_port) : -1;
#else
	struct addrinfo *found,
		hints = { .ai_family = AF_INET, .ai_protocol = protocol_name ? protocol : 0 };
	if (getaddrinfo(NULL, name, &hints, &found) != 0)
		return -1;
	int port = ntohs(((const struct sockaddr_in *)(void *)found->ai_addr)->sin_port);
	freeaddrinfo(found);
	return port > 0 ? port : -1; /* It takes the empty name for port 0. */
#endif
}

bool
et_host_name(char *name, size_t room)
{
	name[room - 1] = '\0'; /* A name that is cut short need not get one. */
	return gethostname(name, room - 1) == 0;
}

unsigned
et_interface_index(const char *name, size_t len)
{
	char copy[IF_NAMESIZE] = "";
	return len < sizeof copy ? if_nametoindex(memcpy(copy, name, len)) : 0;
}

void
et_visit_local_addresses(void (*visit)(const struct sockaddr *address, void *arg), void *arg)
{
	struct ifaddrs *interfaces;
	if (getifaddrs(&interfaces) != 0)
		return;
	for (struct ifaddrs *each = interfaces; each != NULL; each = each->ifa_next)
		if (each->ifa_addr != NULL)
			visit(each->ifa_addr, arg);
	freeifaddrs(interfaces);
}

const char *
et_hosts_path(char path[ET_PATH_MAX])
{
	return "/etc/hosts";
}

int
et_describe_name_servers(char settings[ET_MAX_RESOLVER_SETTINGS])
{
	return -ENOTSUP;
}
