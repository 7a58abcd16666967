#include "dns/resolver/addresses.h"

#include <stdlib.h>
#include <string.h>

#include "sys/addrinfo.h"
#include "sys/alloc.h"
#include "sys/name_service.h"
#include "wire/address.h"

struct node {
	struct evutil_addrinfo info;
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	};
};

bool
et_dns_parse_address(struct et_span text, struct et_dns_address *address)
{
	char copy[128];
	*address = (struct et_dns_address){ .family = AF_INET };
	if (memchr(text.data, ':', text.len) == NULL)
		return et_parse_ipv4(text, &address->v4);
	if (text.len >= sizeof copy)
		return false;
	memcpy(copy, text.data, text.len);
	copy[text.len] = '\0';
	address->family = AF_INET6;
	return evutil_inet_pton_scope(AF_INET6, copy, &address->v6, &address->scope) == 1;
}

static bool
find_port(struct et_dns_hints *wanted, const char *service, bool must_be_numeric)
{
	char *end;
	long number = strtol(service, &end, 10);
	if (end != service && *end == '\0') {
		wanted->port = (uint16_t)number;
		return number >= 0 && number <= UINT16_MAX;
	}

	int port = must_be_numeric ? -1 : et_service_port(service, wanted->protocol);
	wanted->port = (uint16_t)port;
	return port >= 0;
}

static void
complete_socket_kind(struct et_dns_hints *wanted)
{
	if (wanted->protocol == 0 && wanted->socket_type == SOCK_STREAM)
		wanted->protocol = IPPROTO_TCP;
	else if (wanted->protocol == 0 && wanted->socket_type == SOCK_DGRAM)
		wanted->protocol = IPPROTO_UDP;
	else if (wanted->socket_type == 0 && wanted->protocol == IPPROTO_UDP)
		wanted->socket_type = SOCK_DGRAM;
	else if (wanted->socket_type == 0 &&
	         (wanted->protocol == IPPROTO_TCP || wanted->protocol == IPPROTO_SCTP))
		wanted->socket_type = SOCK_STREAM;
}

int
et_dns_read_hints(struct et_dns_hints *wanted, const struct evutil_addrinfo *hints,
                  const char *service)
{
	*wanted = (struct et_dns_hints){
		.family = hints->ai_family,
		.socket_type = hints->ai_socktype,
		.protocol = hints->ai_protocol,
		.canonical_name = hints->ai_flags & EVUTIL_AI_CANONNAME,
	};
	if (!et_dns_wants_family(wanted, AF_INET) && !et_dns_wants_family(wanted, AF_INET6))
		return EVUTIL_EAI_FAMILY;
	complete_socket_kind(wanted);
	if (service != NULL && !find_port(wanted, service, hints->ai_flags & EVUTIL_AI_NUMERICSERV))
		return EVUTIL_EAI_NONAME;
	return 0;
}

bool
et_dns_wants_family(const struct et_dns_hints *wanted, int family)
{
	return wanted->family == AF_UNSPEC || wanted->family == family;
}

static void
append(struct et_dns_list *list, const struct et_dns_address *address, int socket_type,
       int protocol)
{
	struct node *node = et_malloc(sizeof *node);
	if (node == NULL) {
		list->out_of_memory = true;
		return;
	}
	node->info = (struct evutil_addrinfo){
		.ai_flags = ET_AI_OUR_BLOCK,
		.ai_family = address->family,
		.ai_socktype = socket_type,
		.ai_protocol = protocol,
		.ai_addrlen = address->family == AF_INET ? sizeof node->v4 : sizeof node->v6,
		.ai_addr = (struct sockaddr *)&node->v4,
	};
	if (address->family == AF_INET)
		node->v4 = (struct sockaddr_in){ .sin_family = AF_INET,
			                         .sin_port = htons(list->wanted->port),
			                         .sin_addr = address->v4 };
	else
		node->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6,
			                          .sin6_port = htons(list->wanted->port),
			                          .sin6_addr = address->v6,
			                          .sin6_scope_id = address->scope };
	et_set_address_length(node->info.ai_addr, node->info.ai_addrlen);
	*(list->last ? &list->last->ai_next : &list->first) = &node->info;
	list->last = &node->info;
}

void
et_dns_list_add(struct et_dns_list *list, const struct et_dns_address *address)
{
	const struct et_dns_hints *wanted = list->wanted;
	if (!et_dns_wants_family(wanted, address->family))
		return;
	if (wanted->socket_type != 0 || wanted->protocol != 0) {
		append(list, address, wanted->socket_type, wanted->protocol);
	} else {
		append(list, address, SOCK_STREAM, IPPROTO_TCP);
		append(list, address, SOCK_DGRAM, IPPROTO_UDP);
	}
}

int
et_dns_list_finish(struct et_dns_list *list, const char *canonical_name,
                   struct evutil_addrinfo **result)
{
	if (list->first != NULL && list->wanted->canonical_name && canonical_name != NULL) {
		list->first->ai_canonname = et_strdup(canonical_name);
		list->out_of_memory |= list->first->ai_canonname == NULL;
	}
	if (list->out_of_memory) {
		evutil_freeaddrinfo(list->first);
		*result = NULL;
		return EVUTIL_EAI_MEMORY;
	}
	*result = list->first;
	return list->first ? 0 : EVUTIL_EAI_ADDRFAMILY;
}
