/* Addresses to and from text, and their order. */
#include <event2/util.h>

#include <string.h>

#include "sys/error.h"
#include "sys/name_service.h"
#include "wire/address.h"

/* An interface's name may be all digits, so names come first. */
static bool
find_interface(struct et_span zone, unsigned *index)
{
	*index = 0;
	if (zone.len == 0)
		return true;

	*index = et_interface_index(zone.data, zone.len);
	return *index != 0 || et_parse_zone_number(zone, index);
}

const char *
evutil_inet_ntop(int af, const void *src, char *dst, size_t len)
{
	if (af != AF_INET && af != AF_INET6) {
		et_set_socket_error(EAFNOSUPPORT);
		return NULL;
	}

	/* Programs point straight into packets, where an address need not be aligned. */
	struct in6_addr aligned;
	char text[INET6_ADDRSTRLEN];
	size_t used = af == AF_INET
	                      ? et_format_ipv4(memcpy(&aligned, src, sizeof(struct in_addr)), text)
	                      : et_format_ipv6(memcpy(&aligned, src, sizeof aligned), text);
	if (used >= len) {
		et_set_socket_error(ENOSPC);
		return NULL;
	}
	return memcpy(dst, text, used + 1);
}

int
evutil_inet_pton(int af, const char *src, void *dst)
{
	if (af == AF_INET)
		return et_parse_ipv4(et_span_of(src), dst);
	if (af == AF_INET6) /* Strict text, the usual kind, needs no copy made for libc. */
		return strchr(src, ':') &&
		       (et_parse_strict_ipv6(src, dst) || et_parse_ipv6(et_span_of(src), dst));
	et_set_socket_error(EAFNOSUPPORT);
	return -1;
}

int
evutil_inet_pton_scope(int af, const char *src, void *dst, unsigned *index)
{
	*index = 0;
	if (af != AF_INET6)
		return evutil_inet_pton(af, src, dst);

	struct et_span address = et_span_of(src);
	return find_interface(et_take_zone(&address), index) && et_parse_ipv6(address, dst);
}

int
evutil_parse_sockaddr_port(const char *text, struct sockaddr *out, int *outlen)
{
	struct et_endpoint endpoint;
	if (!et_parse_endpoint(et_span_of(text), &endpoint) || *outlen < (int)endpoint.size)
		return -1;
	unsigned zone = 0;
	if (endpoint.zone.len > 0 && !find_interface(endpoint.zone, &zone))
		return -1;
	if (zone != 0)
		endpoint.v6.sin6_scope_id = zone;

	memset(out, 0, *outlen);
	memcpy(out, &endpoint.v6, endpoint.size);
	*outlen = endpoint.size;
	return 0;
}

static int
compare_v4(const struct sockaddr_in *a, const struct sockaddr_in *b, bool include_port)
{
	if (a->sin_addr.s_addr != b->sin_addr.s_addr)
		return a->sin_addr.s_addr < b->sin_addr.s_addr ? -1 : 1;
	return include_port ? a->sin_port - b->sin_port : 0;
}

static int
compare_v6(const struct sockaddr_in6 *a, const struct sockaddr_in6 *b, bool include_port)
{
	int order = memcmp(&a->sin6_addr, &b->sin6_addr, sizeof a->sin6_addr);
	return order == 0 && include_port ? a->sin6_port - b->sin6_port : order;
}

int
evutil_sockaddr_cmp(const struct sockaddr *a, const struct sockaddr *b, int include_port)
{
	if (a->sa_family != b->sa_family)
		return a->sa_family - b->sa_family;
	if (a->sa_family == AF_INET)
		return compare_v4((const void *)a, (const void *)b, include_port);
	if (a->sa_family == AF_INET6)
		return compare_v6((const void *)a, (const void *)b, include_port);
	return 1;
}
