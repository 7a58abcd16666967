/* Whatever parses as an address prints as text that libc reads back the same. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include <event2/util.h>

#include "fuzz/fuzz.h"
#include "wire/address.h"

static void
check_family(int family, size_t size, const char *text)
{
	struct in6_addr ours, libcs;
	char printed[INET6_ADDRSTRLEN];
	bool parsed = evutil_inet_pton(family, text, &ours) == 1;
	if (inet_pton(family, text, &libcs) == 1)
		fuzz_check(parsed && memcmp(&ours, &libcs, size) == 0);
	if (!parsed)
		return;
	fuzz_check(evutil_inet_ntop(family, &ours, printed, sizeof printed) == printed);
	fuzz_check(inet_pton(family, printed, &libcs) == 1 && memcmp(&ours, &libcs, size) == 0);
}

FUZZ_TARGET(address)
{
	struct et_endpoint endpoint;
	if (et_parse_endpoint(input, &endpoint))
		fuzz_check(endpoint.size == (endpoint.any.sa_family == AF_INET
		                                     ? sizeof endpoint.v4
		                                     : sizeof endpoint.v6));

	char *text = fuzz_string(input);
	check_family(AF_INET, sizeof(struct in_addr), text);
	check_family(AF_INET6, sizeof(struct in6_addr), text);
	free(text);
}
