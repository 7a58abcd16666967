#include "wire/address.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

#define SPAN(literal) ((struct et_span){ literal, sizeof(literal) - 1 })

/* Zero groups are common, since they are what the short form is about. */
static struct in6_addr
random_address(uint64_t *seed)
{
	struct in6_addr address = { 0 };
	for (int i = 0; i < 16; i += 2) {
		uint16_t kinds[] = {
			0, 0, 0, 0xffff, random_below(seed, 256), random_below(seed, 65536)
		};
		memcpy(address.s6_addr + i, &kinds[random_below(seed, COUNT(kinds))], 2);
	}
	return address;
}

TEST(parsers_stop_at_the_end_of_the_span)
{
	struct in_addr v4;
	struct in6_addr v6;
	struct et_endpoint endpoint;
	ck_assert(et_parse_ipv4((struct et_span){ "1.2.3.45", 7 }, &v4));
	ck_assert_uint_eq(ntohl(v4.s_addr), 0x01020304);
	ck_assert(et_parse_ipv6((struct et_span){ "::12", 3 }, &v6));
	ck_assert(IN6_IS_ADDR_LOOPBACK(&v6));
	ck_assert(et_parse_endpoint((struct et_span){ "[::1]:8080", 8 }, &endpoint));
	ck_assert_int_eq(ntohs(endpoint.v6.sin6_port), 80);
}

TEST(a_nul_does_not_end_an_address)
{
	ck_assert(!et_parse_ipv4(SPAN("1.2.3.4\0"), &(struct in_addr){ 0 }));
	ck_assert(!et_parse_ipv6(SPAN("::1\0:2"), &(struct in6_addr){ 0 }));
}

TEST(the_zone_is_split_off_and_left_to_the_caller)
{
	struct et_endpoint endpoint;
	ck_assert(et_parse_endpoint(SPAN("[fe80::1%eth0]:53"), &endpoint));
	ck_assert_uint_eq(endpoint.zone.len, 4);
	ck_assert_mem_eq(endpoint.zone.data, "eth0", 4);
	ck_assert_uint_eq(endpoint.v6.sin6_scope_id, 0);
	ck_assert(et_parse_endpoint(SPAN("1.2.3.4:53"), &endpoint));
	ck_assert_uint_eq(endpoint.zone.len, 0);
}

TEST(zone_numbers_use_all_32_bits)
{
	unsigned index;
	ck_assert(et_parse_zone_number(SPAN("4294967295"), &index));
	ck_assert(!et_parse_zone_number(SPAN("4294967296"), &index));
	ck_assert(!et_parse_zone_number(SPAN("1x"), &index));
	ck_assert(!et_parse_zone_number(SPAN(""), &index));
	ck_assert_uint_eq(index, 4294967295);
}

TEST(ipv4_text_is_libcs_for_every_byte)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		struct in_addr address = { byte * 0x01010101 ^ 0x00ff0f00 }, back;
		char text[INET_ADDRSTRLEN], expected[INET_ADDRSTRLEN];
		struct et_span span = { text, et_format_ipv4(&address, text) };
		ck_assert_str_eq(text, inet_ntop(AF_INET, &address, expected, sizeof expected));
		ck_assert(et_parse_ipv4(span, &back) && back.s_addr == address.s_addr);
	}
}

TEST(ipv6_text_reads_back_here_and_in_libc)
{
	uint64_t seed = 1;
	for (int i = 0; i < 20000; i++) {
		struct in6_addr address = random_address(&seed), ours, libcs;
		char text[INET6_ADDRSTRLEN];
		struct et_span span = { text, et_format_ipv6(&address, text) };
		if (!et_parse_ipv6(span, &ours) || inet_pton(AF_INET6, text, &libcs) != 1 ||
		    !IN6_ARE_ADDR_EQUAL(&ours, &address) || !IN6_ARE_ADDR_EQUAL(&libcs, &address))
			ck_abort_msg("%s does not read back", text);
	}
}

TEST(ipv6_text_is_libcs_outside_the_compatible_range)
{
	uint64_t seed = 3;
	for (int i = 0; i < 20000; i++) {
		struct in6_addr address = random_address(&seed);
		char text[INET6_ADDRSTRLEN], expected[INET6_ADDRSTRLEN];
		et_format_ipv6(&address, text);
		inet_ntop(AF_INET6, &address, expected, sizeof expected);
		if (!IN6_IS_ADDR_V4COMPAT(&address) && strcmp(text, expected) != 0)
			ck_abort_msg("%s should be %s", text, expected);
	}
}

/* Whether libc takes `text`. It fails the test if we read it otherwise, or write after refusing. */
static bool
compare_with_libc(const char *text)
{
	size_t len = strlen(text);
	char *exact = malloc(len); /* With no NUL, so that a sanitizer sees any overrun. */
	struct et_span span = { memcpy(exact, text, len), len }; /* NOLINT(bugprone-not-null-*) */
	struct in6_addr ours = in6addr_any, libcs;
	struct et_endpoint endpoint;
	bool we_take = et_parse_ipv6(span, &ours), is_endpoint = et_parse_endpoint(span, &endpoint);
	bool libc_takes = inet_pton(AF_INET6, text, &libcs) == 1;
	free(exact);

	if (libc_takes && !(we_take && is_endpoint && IN6_ARE_ADDR_EQUAL(&ours, &libcs)))
		ck_abort_msg("%s is read differently", text);
	if (!we_take && !IN6_IS_ADDR_UNSPECIFIED(&ours))
		ck_abort_msg("%s is refused but written", text);
	return libc_takes;
}

TEST(whatever_libc_takes_is_read_alike)
{
	static const char *const pieces[] = { ":", ":",       ":",           "::",
		                              "1", "0",       "fFfF",        "0x",
		                              ".", "1.2.3.4", "1:2:3:4:5:6", "255.255.255.255",
		                              "[", "]",       "%",           " " };
	uint64_t seed = 2;
	int taken = 0;
	for (int i = 0; i < 100000; i++) {
		char text[200], *end = text;
		for (int left = 1 + random_below(&seed, 9); left > 0; left--)
			end = stpcpy(end, pieces[random_below(&seed, COUNT(pieces))]);
		taken += compare_with_libc(text);
	}
	ck_assert_int_gt(taken, 1000);
}
