/* What EVUTIL_AI_ADDRCONFIG makes of the machine's addresses, which the test supplies. */
#include "fixture.h"

#ifdef _WIN32
#include <iptypes.h>

#include "support/windows/imports.h"
#else
#include <ifaddrs.h>
#endif

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

static struct sockaddr_in v4 = { .sin_family = AF_INET };
static struct sockaddr_in6 v6 = { .sin6_family = AF_INET6 };

#ifdef _WIN32
static ULONG WINAPI
list_adapters(ULONG family, ULONG flags, void *unused, IP_ADAPTER_ADDRESSES *adapters, ULONG *size)
{
	static IP_ADAPTER_UNICAST_ADDRESS last = { .Address = { (void *)&v6, sizeof v6 } };
	static IP_ADAPTER_UNICAST_ADDRESS list = { .Address = { (void *)&v4, sizeof v4 },
		                                   .Next = &last };
	*adapters = (IP_ADAPTER_ADDRESSES){ .FirstUnicastAddress = &list };
	return NO_ERROR;
}

__attribute__((constructor)) static void
replace_adapters(void)
{
	replace_import("GetAdaptersAddresses", list_adapters);
}
#else
int
getifaddrs(struct ifaddrs **ifap)
{
	static struct ifaddrs last = { .ifa_addr = (struct sockaddr *)&v6 };
	static struct ifaddrs list = { .ifa_addr = (struct sockaddr *)&v4, .ifa_next = &last };
	*ifap = &list;
	return 0;
}

void
freeifaddrs(struct ifaddrs *ifa)
{
}
#endif

static const char *const machines[][3] = {
	{ "10.0.0.1", "2001:db8::1", "127.0.0.1#80 ::1#80" },
	{ "10.0.0.1", "fe80::1", "127.0.0.1#80" },
	{ "10.0.0.1", "fd00::1", "127.0.0.1#80" },
	{ "10.0.0.1", "fec0::1", "127.0.0.1#80" },
	{ "169.254.0.1", "2001:db8::1", "::1#80" },
	{ "127.0.0.1", "::1", "127.0.0.1#80 ::1#80" },
};

TEST_EACH(family_is_left_out_if_only_the_other_leads_anywhere, COUNT(machines))
{
	inet_pton(AF_INET, machines[_i][0], &v4.sin_addr);
	inet_pton(AF_INET6, machines[_i][1], &v6.sin6_addr);
	evdns_base_load_hosts(dns, NULL);
	find_host("localhost", AF_UNSPEC, EVUTIL_AI_ADDRCONFIG);
	EXPECT(machines[_i][2]);
}

static void
have_ipv4_alone(void)
{
	inet_pton(AF_INET, "10.0.0.1", &v4.sin_addr);
	v6.sin6_addr = in6addr_loopback;
}

TEST(family_that_is_asked_for_is_never_left_out)
{
	have_ipv4_alone();
	find_host("::1", AF_INET6, EVUTIL_AI_ADDRCONFIG);
	EXPECT("::1#80");
}

TEST_OURS(literal_is_never_left_out)
{
	have_ipv4_alone();
	find_host("::1", AF_UNSPEC, EVUTIL_AI_ADDRCONFIG);
	EXPECT("::1#80");
}
