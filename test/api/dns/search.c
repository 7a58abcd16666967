/* The names that a lookup tries, and their order. */
/* gethostname is replaced below, and a fortified header would define it inline. */
#undef _FORTIFY_SOURCE

#include "fixture.h"

static void
set_up(void)
{
	resolver_set_up();
	evdns_base_search_add(dns, "..b.test");
	evdns_base_search_add(dns, "a.test");
}

TEST_FIXTURE(set_up, resolver_tear_down)

/* Denies every name, and returns the story of the names asked and the result. */
static const char *
names_tried(const char *name, int flags)
{
	resolve(name, flags);
	while (!is_silent(first.udp)) {
		struct packet query = take_datagram(first.udp);
		note("%s", name_asked(&query));
		send_reply(&first, reply_to(&query, DNS_ERR_NOTEXIST));
	}
	return story();
}

static void
parse(const char *text)
{
	ck_assert_int_eq(evdns_base_resolv_conf_parse(dns, DNS_OPTION_SEARCH, file_of(text)), 0);
}

TEST(name_with_few_dots_is_tried_bare_last)
{
	ck_assert_str_eq(names_tried("h", 0), "h.a.test h.b.test h error-3/0");
	evdns_base_search_ndots_set(dns, 2);
	ck_assert_str_eq(names_tried("h.x", 0), "h.x.a.test h.x.b.test h.x error-3/0");
}

TEST(name_with_enough_dots_is_tried_bare_first)
{
	ck_assert_str_eq(names_tried("h.x", 0), "h.x h.x.a.test h.x.b.test error-3/0");
}

TEST(flag_leaves_out_the_search)
{
	ck_assert_str_eq(names_tried("h", DNS_QUERY_NO_SEARCH), "h error-3/0");
}

TEST_OURS(name_that_ends_in_a_dot_is_not_searched)
{
	ck_assert_str_eq(names_tried("h.", 0), "h error-3/0");
}

TEST(clearing_empties_the_list_and_resets_ndots)
{
	evdns_base_search_ndots_set(dns, 5);
	evdns_base_search_clear(dns);
	evdns_base_search_add(dns, "c.test");
	ck_assert_str_eq(names_tried("h.x", 0), "h.x h.x.c.test error-3/0");
}

TEST(any_error_moves_on_and_the_first_answer_ends_the_search)
{
	resolve("h", 0);
	decline(&first, "h.a.test", 0);
	answer(&first, "h.b.test", "192.0.2.1");
	EXPECT("192.0.2.1/60");
	ck_assert(is_silent(first.udp));
}

TEST(empty_name_is_refused_if_it_would_be_searched)
{
	ck_assert_ptr_null(evdns_base_resolve_ipv4(dns, "", 0, note_records, NULL));
	ck_assert_ptr_null(find_host("", AF_UNSPEC, 0));
	EXPECT(host_error(EVUTIL_EAI_FAIL));
	ck_assert(is_silent(first.udp));
	resolve("", DNS_QUERY_NO_SEARCH);
	take_query(&first, "");
}

/* If no name is found, the one that failed may still exist. */
TEST_OURS_EACH(server_failure_moves_on_and_is_not_held_against_the_server, 2)
{
	resolve("h", 0);
	for (int i = 0; i < 6; i++)
		decline(&first, i < 3 ? "h.a.test" : "h.b.test", DNS_ERR_SERVERFAILED);
	_i ? decline(&first, "h", DNS_ERR_NOTEXIST) : answer(&first, "h", "192.0.2.1");
	EXPECT(_i ? "error-67/0" : "192.0.2.1/60");
	ck_assert_str_eq(logged(), "");
}

TEST(timeout_ends_the_search)
{
	set_option("attempts", "1");
	resolve("h", 0);
	take_query(&first, "h.a.test");
	run_for_ms(5010);
	EXPECT("error-67/0");
	ck_assert(is_silent(first.udp));
}

TEST(lookup_keeps_the_list_that_it_started_with)
{
	resolve("h", 0);
	evdns_base_search_clear(dns);
	evdns_base_search_add(dns, "new.test");
	decline(&first, "h.a.test", DNS_ERR_NOTEXIST);
	take_query(&first, "h.b.test");
}

TEST_OURS(domain_that_makes_the_name_too_long_is_skipped)
{
	char name[251] = "";
	for (int i = 0; i < 250; i++)
		name[i] = i % 50 == 25 ? '.' : 'a';
	evdns_base_search_ndots_set(dns, 99);
	resolve(name, 0);
	take_query(&first, name);
}

TEST(last_search_or_domain_line_wins_and_keeps_its_order)
{
	parse("domain old.test\nsearch x.test y.test\n");
	ck_assert_str_eq(names_tried("h", 0), "h.x.test h.y.test h error-3/0");
	parse("search x.test y.test\ndomain new.test extra.test\n");
	ck_assert_str_eq(names_tried("h", 0), "h.new.test h error-3/0");
}

TEST_OURS_EACH(ndots_survives_a_later_line, 2)
{
	parse(_i ? "options ndots:2\nsearch x.test\n" : "options ndots:2\ndomain x.test\n");
	ck_assert_str_eq(names_tried("h.y", 0), "h.y.x.test h.y error-3/0");
}

#ifdef _WIN32
#include "support/windows/imports.h"

static BOOL WINAPI
name_computer(COMPUTER_NAME_FORMAT format, char *name, DWORD *len)
{
	*len = snprintf(name, *len, "box.home.test");
	return format == ComputerNameDnsFullyQualified;
}

__attribute__((constructor)) static void
replace_computer_name(void)
{
	replace_import("GetComputerNameExA", name_computer);
}
#else
int
gethostname(char *name, size_t len)
{
	snprintf(name, len, "box.home.test");
	return 0;
}
#endif

TEST_OURS(domain_of_the_host_is_the_default_and_ndots_survives_it)
{
	evdns_base_search_clear(dns);
	parse("options ndots:2\n");
	ck_assert_str_eq(names_tried("h.y", 0), "h.y.home.test h.y error-3/0");
}

TEST_OURS(search_of_the_root_alone_means_no_search)
{
	parse("search .\n");
	ck_assert_str_eq(names_tried("h", 0), "h error-3/0");
}

TEST_OURS(comments_and_line_endings_are_not_domains)
{
	parse("\xef\xbb\xbfSEARCH\tx.test  y.test. # z.test\r\n; search w.test\r\nsearch\r\n");
	ck_assert_str_eq(names_tried("h", 0), "h.x.test h.y.test h error-3/0");
}
