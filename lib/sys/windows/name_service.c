/* Hosts, services, interfaces and name servers, as Windows knows them. */
#include "sys/name_service.h"

#include <iphlpapi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sys/addrinfo.h"
#include "sys/error.h"
#include "sys/windows/result.h"

/* A node that is laid out as sys/addrinfo.h says, or NULL. */
static struct addrinfo *
copy_entry(const struct addrinfo *entry, int type, int protocol, const char *name)
{
	struct addrinfo *copy = et_malloc(sizeof *copy + entry->ai_addrlen);
	char *name_copy = name != NULL ? et_strdup(name) : NULL;
	if (copy == NULL || (name != NULL && name_copy == NULL)) {
		et_free(copy);
		et_free(name_copy);
		return NULL;
	}
	*copy = (struct addrinfo){
		.ai_flags = ET_AI_OUR_BLOCK,
		.ai_family = entry->ai_family,
		.ai_socktype = type,
		.ai_protocol = protocol,
		.ai_addrlen = entry->ai_addrlen,
		.ai_canonname = name_copy,
		.ai_addr = memcpy(copy + 1, entry->ai_addr, entry->ai_addrlen),
	};
	return copy;
}

static const struct {
	int type, protocol;
} kinds[] = { { SOCK_STREAM, IPPROTO_TCP }, { SOCK_DGRAM, IPPROTO_UDP } };

/* Fills in whichever of the type and the protocol follows from the other. */
static void
complete_kind(struct addrinfo *entry)
{
	for (size_t i = 0; i < ET_COUNT(kinds); i++) {
		if (entry->ai_socktype == kinds[i].type && entry->ai_protocol == 0)
			entry->ai_protocol = kinds[i].protocol;
		if (entry->ai_protocol == kinds[i].protocol && entry->ai_socktype == 0)
			entry->ai_socktype = kinds[i].type;
	}
}

/* A list of our own with each address once for TCP and once for UDP, or NULL. */
static struct addrinfo *
copy_for_each_kind(const struct addrinfo *entry)
{
	struct addrinfo *copies = NULL, **end = &copies;
	for (; entry != NULL; entry = entry->ai_next) {
		for (size_t i = 0; i < ET_COUNT(kinds); i++) {
			*end = copy_entry(entry, kinds[i].type, kinds[i].protocol,
			                  i == 0 ? entry->ai_canonname : NULL);
			if (*end == NULL) {
				et_free_our_addrinfo(copies);
				return NULL;
			}
			end = &(*end)->ai_next;
		}
	}
	return copies;
}

/* Windows leaves at 0 a socket type or protocol that the hints left open. Its own list is returned
 * unless that needs more entries, since programs give the result to freeaddrinfo too. */
int
et_system_getaddrinfo(const char *node, const char *service, const struct addrinfo *hints,
                      struct addrinfo **list)
{
	struct addrinfo *found;
	int result = getaddrinfo(node, service, hints, &found);
	if (result != 0)
		return result;
	if (found->ai_socktype == 0 && found->ai_protocol == 0) {
		*list = copy_for_each_kind(found);
		freeaddrinfo(found);
		return *list != NULL ? 0 : EAI_MEMORY;
	}
	for (struct addrinfo *each = found; each != NULL; each = each->ai_next)
		complete_kind(each);
	*list = found;
	return 0;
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

/* 0 or -errno. `*list` is for et_free, and NULL after a failure or if there is no adapter. It may
 * grow between the asking of its size and the fetching. */
static int
list_adapters(IP_ADAPTER_ADDRESSES **list)
{
	ULONG size = 16384, result = ERROR_BUFFER_OVERFLOW;
	while (result == ERROR_BUFFER_OVERFLOW) {
		*list = et_malloc(size);
		if (*list == NULL)
			return -ENOMEM;
		result = GetAdaptersAddresses(AF_UNSPEC,
		                              GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST, NULL,
		                              *list, &size);
		if (result == NO_ERROR)
			return 0;
		et_free(*list);
	}
	*list = NULL;
	SetLastError(result);
	return result == ERROR_NO_DATA ? 0 : et_system_failure();
}

void
et_visit_local_addresses(void (*visit)(const struct sockaddr *address, void *arg), void *arg)
{
	IP_ADAPTER_ADDRESSES *list;
	if (list_adapters(&list) != 0)
		return;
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
	static const uint8_t prefix[15] = { 0xfe, 0xc0, [6] = 0xff, 0xff };
	return server->sa_family == AF_INET6 &&
	       memcmp(&((const struct sockaddr_in6 *)server)->sin6_addr, prefix, sizeof prefix) ==
	               0;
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

int
et_describe_name_servers(char settings[ET_MAX_RESOLVER_SETTINGS])
{
	char search[1024] = "";
	IP_ADAPTER_ADDRESSES *list;
	int err = list_adapters(&list);
	if (err != 0)
		return err;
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
	return 0;
}
