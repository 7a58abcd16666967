#include "dns/resolver/addrconfig.h"

#include "sys/clock.h"
#include "sys/name_service.h"

enum { INTERFACES_VALID_S = 5, LINK_LOCAL_V4 = 0xa9fe, UNIQUE_LOCAL_V6 = 0xfc };

struct usable {
	bool v4, v6;
};

/* Loopback and link-local addresses do not count, since every machine has them. Nor do private IPv6
 * ones, which unlike private IPv4 ones seldom lead beyond their site. */
static bool
reaches_out(const struct sockaddr *address, int family)
{
	if (address->sa_family != family)
		return false;
	if (family == AF_INET) {
		uint32_t v4 = ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
		return v4 >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET && v4 >> 16 != LINK_LOCAL_V4;
	}
	const struct in6_addr *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
	return !IN6_IS_ADDR_LOOPBACK(v6) && !IN6_IS_ADDR_LINKLOCAL(v6) &&
	       !IN6_IS_ADDR_SITELOCAL(v6) && (v6->s6_addr[0] & 0xfe) != UNIQUE_LOCAL_V6;
}

static void
note_address(const struct sockaddr *address, void *arg)
{
	struct usable *usable = arg;
	usable->v4 |= reaches_out(address, AF_INET);
	usable->v6 |= reaches_out(address, AF_INET6);
}

int
et_dns_configured_family(struct et_dns_families *seen)
{
	int64_t now = et_clock_ns(ET_CLOCK_COARSE);
	if (now < seen->valid_until)
		return seen->only;

	struct usable usable = { false, false };
	et_visit_local_addresses(note_address, &usable);
	seen->valid_until = now + INTERFACES_VALID_S * ET_NS_PER_S;
	seen->only = usable.v4 == usable.v6 ? AF_UNSPEC : usable.v4 ? AF_INET : AF_INET6;
	return seen->only;
}
