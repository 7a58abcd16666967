#include <event2/util.h>

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>

#include "support/test.h"

static const char *
reformatted(int family, const char *text)
{
	static char out[INET6_ADDRSTRLEN];
	struct in6_addr address;
	if (evutil_inet_pton(family, text, &address) != 1)
		return "refused";
	return evutil_inet_ntop(family, &address, out, sizeof out);
}

static struct sockaddr_storage
parsed(const char *text)
{
	struct sockaddr_storage address;
	int size = sizeof address;
	if (evutil_parse_sockaddr_port(text, (struct sockaddr *)&address, &size) != 0)
		return (struct sockaddr_storage){ .ss_family = AF_UNSPEC };
	ck_assert_int_eq(size, address.ss_family == AF_INET ? sizeof(struct sockaddr_in)
	                                                    : sizeof(struct sockaddr_in6));
#ifdef EVENT__HAVE_STRUCT_SOCKADDR_IN_SIN_LEN
	ck_assert_int_eq(address.ss_len, size);
#endif
	return address;
}

static const char *
described(const char *text)
{
	static char out[100];
	char host[INET6_ADDRSTRLEN];
	union {
		struct sockaddr_storage any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = { parsed(text) };

	if (address.any.ss_family == AF_UNSPEC)
		return "refused";
	if (address.any.ss_family == AF_INET)
		snprintf(out, sizeof out, "%s port %d",
		         inet_ntop(AF_INET, &address.v4.sin_addr, host, sizeof host),
		         ntohs(address.v4.sin_port));
	else
		snprintf(out, sizeof out, "%s port %d scope %u",
		         inet_ntop(AF_INET6, &address.v6.sin6_addr, host, sizeof host),
		         ntohs(address.v6.sin6_port), address.v6.sin6_scope_id);
	return out;
}

static int
compared(const char *a, const char *b, bool include_port)
{
	struct sockaddr_storage first = parsed(a), second = parsed(b);
	int order = evutil_sockaddr_cmp((struct sockaddr *)&first, (struct sockaddr *)&second,
	                                include_port);
	return (order > 0) - (order < 0);
}

TEST(ipv4_parts_are_decimal_whatever_leads_them)
{
	ck_assert_str_eq(reformatted(AF_INET, "0.9.99.255"), "0.9.99.255");
	ck_assert_str_eq(reformatted(AF_INET, "01.002.0003.010"), "1.2.3.10");
	ck_assert_str_eq(reformatted(AF_INET, " 1. 2.\t3.+4"), "1.2.3.4");
}

TEST(malformed_ipv4_is_refused)
{
	static const char *const texts[] = { "",         "1.2.3",     "1.2.3.4.", "1.2.3.4.5",
		                             "1..2.3",   "256.1.1.1", "1.2.3.4 ", "0x1.2.3.4",
		                             "-1.2.3.4", "::1" };
	for (int i = 0; i < COUNT(texts); i++)
		ck_assert_msg(evutil_inet_pton(AF_INET, texts[i], &(struct in_addr){ 0 }) == 0,
		              "took %s", texts[i]);
}

TEST(ipv6_is_written_in_its_short_form)
{
	static const char *const forms[][2] = {
		{ "0:0:0:0:0:0:0:0", "::" },
		{ "2001:0DB8:0:0:0:0:0:00AB", "2001:db8::ab" },
		{ "1:0:1:1:1:1:1:1", "1:0:1:1:1:1:1:1" },
		{ "1:0:0:1:0:0:0:1", "1:0:0:1::1" },
		{ "1:0:0:1:1:0:0:1", "1::1:1:0:0:1" },
		{ "::ffff:102:304", "::ffff:1.2.3.4" },
		{ "::102:304", "::1.2.3.4" },
		{ "::1.2.0.0", "::102:0" },
		{ "1:2:3:4:5:6:1.2.3.4", "1:2:3:4:5:6:102:304" },
	};
	for (int i = 0; i < COUNT(forms); i++)
		ck_assert_str_eq(reformatted(AF_INET6, forms[i][0]), forms[i][1]);
}

TEST(ipv6_may_be_laxer_than_libc_allows)
{
	ck_assert_str_eq(reformatted(AF_INET6, "1::2:"), "1::2");
	ck_assert_str_eq(reformatted(AF_INET6, "0x1::0XaB"), "1::ab");
	ck_assert_str_eq(reformatted(AF_INET6, "::ffff:01.2.3.010"), "::ffff:1.2.3.10");
}

TEST(malformed_ipv6_is_refused)
{
	static const char *const texts[] = { "",
		                             ":",
		                             ":::",
		                             "1:::",
		                             ":1::",
		                             "1::2::3",
		                             "00001::",
		                             "::0x",
		                             "::0x123",
		                             "::g",
		                             " ::1",
		                             "::1%1",
		                             "1.2.3.4",
		                             "::1.2.3",
		                             "::a1.2.3.4",
		                             "::+1.2.3.4",
		                             "::1.2.3.4:",
		                             "1:2:3:4:5:6:7",
		                             "1:2:3:4::5:6:7:8" };
	for (int i = 0; i < COUNT(texts); i++)
		ck_assert_msg(evutil_inet_pton(AF_INET6, texts[i], &(struct in6_addr){ 0 }) == 0,
		              "took %s", texts[i]);
}

TEST(other_families_are_errors)
{
	struct in6_addr address = { 0 };
	char text[100];
	ck_assert_int_eq(evutil_inet_pton(AF_UNIX, "1.2.3.4", &address), -1);
	ck_assert_ptr_null(evutil_inet_ntop(AF_UNIX, &address, text, sizeof text));
}

TEST(ipv4_text_needs_room_for_its_nul)
{
	struct in_addr address = { .s_addr = htonl(0x0a141e28) };
	char text[sizeof "10.20.30.40"];
	ck_assert_ptr_null(evutil_inet_ntop(AF_INET, &address, text, sizeof text - 1));
	ck_assert_ptr_eq(evutil_inet_ntop(AF_INET, &address, text, sizeof text), text);
	ck_assert_str_eq(text, "10.20.30.40");
}

TEST_OURS(ipv6_text_is_never_cut_short)
{
	char text[sizeof "::1"];
	for (size_t room = 0; room < sizeof text; room++)
		ck_assert_ptr_null(evutil_inet_ntop(AF_INET6, &in6addr_loopback, text, room));
	ck_assert_str_eq(evutil_inet_ntop(AF_INET6, &in6addr_loopback, text, sizeof text), "::1");
}

TEST(scope_is_an_interface_name_or_number)
{
	struct in6_addr address;
	unsigned index;
	char name[IF_NAMESIZE], text[100];
	snprintf(text, sizeof text, "::1%%%s", if_indextoname(1, name));

	ck_assert_int_eq(evutil_inet_pton_scope(AF_INET6, text, &address, &index), 1);
	ck_assert_uint_eq(index, 1);
	ck_assert(IN6_IS_ADDR_LOOPBACK(&address));
	ck_assert_int_eq(evutil_inet_pton_scope(AF_INET6, "fe80::1%77", &address, &index), 1);
	ck_assert_uint_eq(index, 77);
	ck_assert_int_eq(evutil_inet_pton_scope(AF_INET6, "fe80::1", &address, &index), 1);
	ck_assert_uint_eq(index, 0);
}

TEST(bad_scope_is_refused)
{
	struct in6_addr address;
	unsigned index;
	ck_assert_int_eq(evutil_inet_pton_scope(AF_INET6, "::1%nonesuch", &address, &index), 0);
	ck_assert_int_eq(
		evutil_inet_pton_scope(AF_INET6, "::1%longer-than-any-interface", &address, &index),
		0);
	ck_assert_int_eq(evutil_inet_pton_scope(AF_INET6, "::1%1x", &address, &index), 0);
	ck_assert_int_eq(evutil_inet_pton_scope(AF_INET, "1.2.3.4%1", &address, &index), 0);
}

TEST(port_and_scope_are_optional)
{
	ck_assert_str_eq(described("1.2.3.4"), "1.2.3.4 port 0");
	ck_assert_str_eq(described("1.2.3.4:65535"), "1.2.3.4 port 65535");
	ck_assert_str_eq(described("[::1]"), "::1 port 0 scope 0");
	ck_assert_str_eq(described("[::1]:1"), "::1 port 1 scope 0");
	ck_assert_str_eq(described("::1:80"), "::0.1.0.128 port 0 scope 0");
	ck_assert_str_eq(described("fe80::1%7"), "fe80::1 port 0 scope 7");
	ck_assert_str_eq(described("[fe80::1%7]:53"), "fe80::1 port 53 scope 7");
}

TEST(text_after_the_port_or_bracket_is_ignored)
{
	ck_assert_str_eq(described("1.2.3.4: 080\n"), "1.2.3.4 port 80");
	ck_assert_str_eq(described("[::1]/:80"), "::1 port 0 scope 0");
}

TEST(malformed_socket_addresses_are_refused)
{
	static const char *const texts[] = {
		"",           ":80",          "1.2.3.4:",         "1.2.3.4:0", "1.2.3.4:65536",
		"1.2.3.4:-1", "1.2.3.4:http", "localhost:80",     "[]",        "[::1",
		"[::1]:",     "[1.2.3.4]:80", "[::1%nonesuch]:80"
	};
	for (int i = 0; i < COUNT(texts); i++)
		ck_assert_msg(parsed(texts[i]).ss_family == AF_UNSPEC, "took %s", texts[i]);
}

TEST_OURS(huge_numbers_do_not_wrap_into_range)
{
	ck_assert_str_eq(described("4294967297.2.3.4"), "refused");
	ck_assert_str_eq(described("::ffff:4294967297.2.3.4"), "refused");
	ck_assert_str_eq(described("1.2.3.4:4294967376"), "refused");
	ck_assert_str_eq(described("fe80::1%4294967297"), "refused");
	ck_assert_str_eq(described("fe80::1%-1"), "refused");
}

TEST(very_long_text_is_refused)
{
	static char text[100000];
	memset(text, '1', sizeof text - 1);
	text[0] = '[';
	text[2] = text[3] = ':';
	text[sizeof text - 2] = ']';
	ck_assert_str_eq(described(text), "refused");
	ck_assert_str_eq(described(text + 1), "refused");
}

TEST(all_the_room_given_is_cleared_and_no_more)
{
	static const char zeros[8];
	struct sockaddr_storage address;
	char *bytes = memset(&address, 'x', sizeof address);
	int size = sizeof(struct sockaddr_in6) - 1;
	ck_assert_int_eq(evutil_parse_sockaddr_port("::1", (struct sockaddr *)&address, &size), -1);

	size = sizeof(struct sockaddr_in) + sizeof zeros;
	ck_assert_int_eq(evutil_parse_sockaddr_port("1.2.3.4", (struct sockaddr *)&address, &size),
	                 0);
	ck_assert_mem_eq(bytes + size, zeros, sizeof zeros);
	ck_assert_int_eq(bytes[size + sizeof zeros], 'x');
}

TEST(addresses_order_by_family_then_host_then_port)
{
	ck_assert_int_eq(compared("9.9.9.9", "::1", true), -1);
	ck_assert_int_eq(compared("1.1.1.2:1", "1.1.1.1:2", true), 1);
	ck_assert_int_eq(compared("1.1.1.1:1", "1.1.1.1:2", true), -1);
	ck_assert_int_eq(compared("1.1.1.1:1", "1.1.1.1:2", false), 0);
	ck_assert_int_eq(compared("[::1]:2", "[::2]:1", true), -1);
	ck_assert_int_eq(compared("[::1]:2", "[::1]:1", true), 1);
	ck_assert_int_eq(compared("[::1]:2", "[::1]:1", false), 0);
	ck_assert_int_eq(compared("[::1]:2", "[::1]:2", true), 0);
}

TEST(addresses_of_other_families_are_never_equal)
{
	struct sockaddr_un local = { .sun_family = AF_UNIX };
	ck_assert_int_ne(
		evutil_sockaddr_cmp((struct sockaddr *)&local, (struct sockaddr *)&local, 1), 0);
}
