/* libevent 2.2's names for what reading a resolv.conf returns. */
#include "fixture.h"

#include "support/memory.h"

static int
parse(const char *path)
{
	return evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, path);
}

TEST(each_outcome_has_its_name)
{
	resolver_set_up();
	ck_assert_int_eq(parse(file_of("nameserver 127.0.0.1\n")), EVDNS_ERROR_NONE);
	ck_assert_int_eq(parse("/nonexistent/resolv.conf"), EVDNS_ERROR_FAILED_TO_OPEN_FILE);
	ck_assert_int_eq(parse("/"), ON_WINDOWS ? EVDNS_ERROR_FAILED_TO_OPEN_FILE
	                                        : EVDNS_ERROR_FAILED_TO_STAT_FILE);
	evdns_base_clear_nameservers_and_suspend(dns);
	ck_assert_int_eq(parse(file_of("\n")), EVDNS_ERROR_NO_NAMESERVERS_CONFIGURED);
	resolver_tear_down();
}

TEST(the_other_names_have_the_numbers_of_libevent)
{
	ck_assert_int_eq(EVDNS_ERROR_FILE_TOO_LARGE, 3);
	ck_assert_int_eq(EVDNS_ERROR_OUT_OF_MEMORY, 4);
	ck_assert_int_eq(EVDNS_ERROR_SHORT_READ_FROM_FILE, 5);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS(a_failed_allocation_has_its_name)
{
	watch_memory();
	resolver_set_up();
	const char *path = file_of("nameserver 127.0.0.1\n");
	refuse_allocation(1);
	ck_assert_int_eq(parse(path), EVDNS_ERROR_OUT_OF_MEMORY);
	resolver_tear_down();
}
#endif
