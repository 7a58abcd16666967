#include "dns/resolver/addresses.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>

#include "sys/addrinfo.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "wire/address.h"

enum { INTERFACES_VALID_S = 5, LINK_LOCAL_V4 = 0xa9fe, UNIQUE_LOCAL_V6 = 0xfc };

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
find_port(struct et_dns_wish *wish, const char *service, bool must_be_numeric)
{
	char *end, scratch[1024];
	long number = strtol(service, &end, 10);
	if (end != service && *end == '\0') {
		wish->port = (uint16_t)number;
		return number >= 0 && number <= UINT16_MAX;
	}

	struct servent entry, *found = NULL;
	const char *protocol = wish->protocol == IPPROTO_TCP    ? "tcp"
	                       : wish->protocol == IPPROTO_UDP  ? "udp"
	                       : wish->protocol == IPPROTO_SCTP ? "sctp"
	                                                        : NULL;
	if (!must_be_numeric)
		getservbyname_r(service, protocol, &entry, scratch, sizeof scratch, &found);
	if (found != NULL)
		wish->port = ntohs((uint16_t)found->s_port);
	return found != NULL;
}

static void
complete_socket_kind(struct et_dns_wish *wish)
{
	if (wish->protocol == 0 && wish->socket_type == SOCK_STREAM)
		wish->protocol = IPPROTO_TCP;
	else if (wish->protocol == 0 && wish->socket_type == SOCK_DGRAM)
		wish->protocol = IPPROTO_UDP;
	else if (wish->socket_type == 0 && wish->protocol == IPPROTO_UDP)
		wish->socket_type = SOCK_DGRAM;
	else if (wish->socket_type == 0 &&
	         (wish->protocol == IPPROTO_TCP || wish->protocol == IPPROTO_SCTP))
		wish->socket_type = SOCK_STREAM;
}

int
et_dns_make_wish(struct et_dns_wish *wish, const struct evutil_addrinfo *hints, const char *service)
{
	*wish = (struct et_dns_wish){
		.family = hints->ai_family,
		.socket_type = hints->ai_socktype,
		.protocol = hints->ai_protocol,
		.canonical_name = hints->ai_flags & EVUTIL_AI_CANONNAME,
	};
	if (!et_dns_wishes_for(wish, AF_INET) && !et_dns_wishes_for(wish, AF_INET6))
		return EVUTIL_EAI_FAMILY;
	complete_socket_kind(wish);
	if (service != NULL && !find_port(wish, service, hints->ai_flags & EVUTIL_AI_NUMERICSERV))
		return EVUTIL_EAI_NONAME;
	return 0;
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
			                         .sin_port = htons(list->wish->port),
			                         .sin_addr = address->v4 };
	else
		node->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6,
			                          .sin6_port = htons(list->wish->port),
			                          .sin6_addr = address->v6,
			                          .sin6_scope_id = address->scope };
	*(list->last ? &list->last->ai_next : &list->first) = &node->info;
	list->last = &node->info;
}

void
et_dns_list_add(struct et_dns_list *list, const struct et_dns_address *address)
{
	const struct et_dns_wish *wish = list->wish;
	if (!et_dns_wishes_for(wish, address->family))
		return;
	if (wish->socket_type != 0 || wish->protocol != 0) {
		append(list, address, wish->socket_type, wish->protocol);
	} else {
		append(list, address, SOCK_STREAM, IPPROTO_TCP);
		append(list, address, SOCK_DGRAM, IPPROTO_UDP);
	}
}

int
et_dns_list_finish(struct et_dns_list *list, const char *canonical_name,
                   struct evutil_addrinfo **result)
{
	if (list->first != NULL && list->wish->canonical_name && canonical_name != NULL) {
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

/* Loopback and link-local addresses do not count, since every machine has them. Nor do private IPv6
 * ones, which unlike private IPv4 ones seldom lead beyond their site. */
static bool
reaches_out(const struct sockaddr *address, int family)
{
	if (address == NULL || address->sa_family != family)
		return false;
	if (family == AF_INET) {
		uint32_t v4 = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
		return v4 >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET && v4 >> 16 != LINK_LOCAL_V4;
	}
	const struct in6_addr *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
	return !IN6_IS_ADDR_LOOPBACK(v6) && !IN6_IS_ADDR_LINKLOCAL(v6) &&
	       !IN6_IS_ADDR_SITELOCAL(v6) && (v6->s6_addr[0] & 0xfe) != UNIQUE_LOCAL_V6;
}

int
et_dns_configured_family(struct et_dns_families *seen)
{
	struct ifaddrs *interfaces;
	bool has_v4 = false, has_v6 = false;
	int64_t now = et_clock_ns(ET_CLOCK_COARSE);
	if (now < seen->valid_until)
		return seen->only;

	if (getifaddrs(&interfaces) == 0) {
		for (struct ifaddrs *each = interfaces; each != NULL; each = each->ifa_next) {
			has_v4 |= reaches_out(each->ifa_addr, AF_INET);
			has_v6 |= reaches_out(each->ifa_addr, AF_INET6);
		}
		freeifaddrs(interfaces);
	}
	seen->valid_until = now + INTERFACES_VALID_S * ET_NS_PER_S;
	seen->only = has_v4 == has_v6 ? AF_UNSPEC : has_v4 ? AF_INET : AF_INET6;
	return seen->only;
}
