/* Hosts, services, interfaces and name servers, as Windows knows them. */
#include "sys/name_service.h"

#include <iphlpapi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/alloc.h"
#include "sys/error.h"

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

/* Its own gai_strerror has one buffer for all threads. */
const char *
et_system_gai_strerror(int code)
{
	return et_system_error_text(code);
}

bool
et_numeric_host(const struct sockaddr *address, socklen_t len, char *text, size_t room)
{
	return getnameinfo(address, len, text, (DWORD)room, NULL, 0, NI_NUMERICHOST) == 0;
}

bool
et_parse_strict_ipv6(const char *text, void *address)
{
	struct in6_addr parsed;
	/* It would also take brackets, a port or a zone. */
	if (text[strspn(text, "0123456789abcdefABCDEF:.")] != '\0' ||
	    inet_pton(AF_INET6, text, &parsed) != 1)
		return false;
	memcpy(address, &parsed, sizeof parsed);
	return true;
}

/* Each thread has its own result. */
int
et_service_port(const char *name, int protocol)
{
	const struct servent *found = getservbyname(name, protocol == IPPROTO_TCP   ? "tcp"
	                                                  : protocol == IPPROTO_UDP ? "udp"
	                                                                            : NULL);
	return found != NULL ? ntohs((uint16_t)found->s_port) : -1;
}

bool
et_host_name(char *name, size_t room)
{
	return GetComputerNameExA(ComputerNameDnsFullyQualified, name, &(DWORD){ (DWORD)room });
}

unsigned
et_interface_index(const char *name, size_t len)
{
	char copy[IF_NAMESIZE] = "";
	return len < sizeof copy ? if_nametoindex(memcpy(copy, name, len)) : 0;
}

/* For et_free, or NULL. The list may grow between the asking of its size and the fetching. */
static IP_ADAPTER_ADDRESSES *
list_adapters(void)
{
	ULONG size = 16384, result = ERROR_BUFFER_OVERFLOW;
	while (result == ERROR_BUFFER_OVERFLOW) {
		IP_ADAPTER_ADDRESSES *list = et_malloc(size);
		if (list == NULL)
			return NULL;
		result = GetAdaptersAddresses(AF_UNSPEC,
		                              GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST, NULL,
		                              list, &size);
		if (result == NO_ERROR)
			return list;
		et_free(list);
	}
	return NULL;
}

void
et_visit_local_addresses(void (*visit)(const struct sockaddr *address, void *arg), void *arg)
{
	IP_ADAPTER_ADDRESSES *list = list_adapters();
	for (const IP_ADAPTER_ADDRESSES *adapter = list; adapter != NULL; adapter = adapter->Next) {
		for (const IP_ADAPTER_UNICAST_ADDRESS *each = adapter->FirstUnicastAddress;
		     each != NULL; each = each->Next)
			visit(each->Address.lpSockaddr, arg);
	}
	et_free(list);
}

const char *
et_hosts_path(char path[ET_PATH_MAX])
{
	UINT len = GetSystemDirectoryA(path, MAX_PATH);
	snprintf(path + (len < MAX_PATH ? len : 0), MAX_PATH, "\\drivers\\etc\\hosts");
	return path;
}

/* An adapter with no IPv6 server lists fec0:0:0:ffff::1 and its like, where nobody answers. */
static bool
is_placeholder(const struct sockaddr *server)
{
	return server->sa_family == AF_INET6 &&
	       IN6_IS_ADDR_SITELOCAL(&((const struct sockaddr_in6 *)server)->sin6_addr);
}

static void
describe_adapter(const IP_ADAPTER_ADDRESSES *adapter, char *settings, size_t room, char *search,
                 size_t search_room)
{
	char word[256];
	for (const IP_ADAPTER_DNS_SERVER_ADDRESS *each = adapter->FirstDnsServerAddress;
	     each != NULL; each = each->Next) {
		const SOCKET_ADDRESS *server = &each->Address;
		size_t used = strlen(settings);
		if (!is_placeholder(server->lpSockaddr) && room - used > 2 * sizeof word &&
		    et_numeric_host(server->lpSockaddr, server->iSockaddrLength, word, sizeof word))
			snprintf(settings + used, room - used, "nameserver %s\n", word);
	}
	size_t used = strlen(search);
	if (search_room - used > sizeof word &&
	    WideCharToMultiByte(CP_UTF8, 0, adapter->DnsSuffix, -1, word, sizeof word, NULL, NULL) >
	            1)
		snprintf(search + used, search_room - used, " %s", word);
}

bool
et_describe_name_servers(char settings[ET_MAX_RESOLVER_SETTINGS])
{
	char search[1024] = "";
	IP_ADAPTER_ADDRESSES *list = list_adapters();
	settings[0] = '\0';
	for (const IP_ADAPTER_ADDRESSES *adapter = list; adapter != NULL; adapter = adapter->Next) {
		if (adapter->OperStatus == IfOperStatusUp)
			describe_adapter(adapter, settings,
			                 ET_MAX_RESOLVER_SETTINGS - sizeof search, search,
			                 sizeof search);
	}
	et_free(list);
	size_t used = strlen(settings);
	if (search[0] != '\0')
		snprintf(settings + used, ET_MAX_RESOLVER_SETTINGS - used, "search%s", search);
	return true;
}
