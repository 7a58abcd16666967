/* Only numeric lookups, which never reach the machine's resolver. */
#include <event2/util.h>

#include <netinet/in.h>

#include "support/memory.h"
#include "support/test.h"

TEST(numeric_host_and_port_resolve_as_hinted)
{
	struct evutil_addrinfo *list,
		hints = { .ai_flags = EVUTIL_AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM };
	ck_assert_int_eq(evutil_getaddrinfo("127.0.0.1", "53", &hints, &list), 0);

	const struct sockaddr_in *address = (const struct sockaddr_in *)list->ai_addr;
	ck_assert_uint_eq(ntohl(address->sin_addr.s_addr), INADDR_LOOPBACK);
	ck_assert_int_eq(ntohs(address->sin_port), 53);
	ck_assert_int_eq(list->ai_protocol, IPPROTO_UDP);
	ck_assert_ptr_null(list->ai_next);
	evutil_freeaddrinfo(list);
}

TEST(null_hints_mean_any_family_and_no_flags)
{
	struct evutil_addrinfo *list;
	ck_assert_int_eq(evutil_getaddrinfo("::1", NULL, NULL, &list), 0);
	ck_assert_int_eq(list->ai_family, AF_INET6);
	/* Windows gives no entry for each socket type, so the library makes the list. As in evdns's
	 * lists, the top bit says so. */
	ck_assert_int_eq(list->ai_flags, ON_WINDOWS ? INT32_MIN : 0);
	ck_assert_int_eq(list->ai_socktype, SOCK_STREAM);
	ck_assert_int_eq(list->ai_next->ai_socktype, SOCK_DGRAM);
	evutil_freeaddrinfo(list);
}

TEST_EACH(list_for_one_kind_of_socket_is_the_systems_own, 2)
{
	struct evutil_addrinfo *list, hints = { .ai_socktype = _i ? 0 : SOCK_STREAM,
		                                .ai_protocol = _i ? IPPROTO_TCP : 0 };
	ck_assert_int_eq(evutil_getaddrinfo("127.0.0.1", "80", &hints, &list), 0);
	ck_assert_int_eq(list->ai_flags, 0);
	ck_assert_int_eq(list->ai_socktype, SOCK_STREAM);
	ck_assert_int_eq(list->ai_protocol, IPPROTO_TCP);
	freeaddrinfo(list);
}

TEST(failed_lookups_say_why)
{
	struct evutil_addrinfo *list, hints = { .ai_flags = EVUTIL_AI_NUMERICHOST };
	ck_assert_int_eq(evutil_getaddrinfo("name.invalid", NULL, &hints, &list),
	                 EVUTIL_EAI_NONAME);
	hints.ai_family = AF_APPLETALK;
	ck_assert_int_eq(evutil_getaddrinfo("127.0.0.1", NULL, &hints, &list), EVUTIL_EAI_FAMILY);
}

TEST(lookup_errors_keep_their_wording)
{
	ck_assert_str_eq(evutil_gai_strerror(0), "No error");
	ck_assert_str_eq(evutil_gai_strerror(EVUTIL_EAI_CANCEL), "Request canceled");
	ck_assert_str_eq(evutil_gai_strerror(EVUTIL_EAI_NONAME),
	                 "nodename nor servname provided, or not known");
	ck_assert_str_eq(evutil_gai_strerror(12345),
	                 ON_WINDOWS ? "Error 12345" : gai_strerror(12345));
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST(the_systems_lists_do_not_go_to_the_programs_allocator)
{
	struct evutil_addrinfo *list,
		hints = { .ai_flags = EVUTIL_AI_NUMERICHOST | EVUTIL_AI_CANONNAME };
	watch_memory();
	ck_assert_int_eq(evutil_getaddrinfo("127.0.0.1", "80", &hints, &list), 0);
	evutil_freeaddrinfo(list);
	ck_assert_int_eq(live_blocks(), 0);
}
#endif
