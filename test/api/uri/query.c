#include "describe.h"

#include <event2/keyvalq_struct.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

static struct evkeyvalq pairs;

static void
fill_queue_with_garbage(void)
{
	memset(&pairs, 0xa5, sizeof pairs);
}

TEST_FIXTURE(fill_queue_with_garbage, NULL)

static const char *
parsed(const char *query)
{
	return pairs_of(evhttp_parse_query_str(query, &pairs), &pairs);
}

static const char *
parsed_with(unsigned flags, const char *query)
{
	return pairs_of(evhttp_parse_query_str_flags(query, &pairs, flags), &pairs);
}

TEST(values_are_decoded_and_keys_are_not)
{
	ck_assert_str_eq(parsed("a+%41=b+%41&c=%0d%0a"), "[a+%41|b A][c|\r\n]");
}

TEST(only_ampersands_and_the_first_equals_sign_split)
{
	ck_assert_str_eq(parsed("a=1;b=2&a=&"), "[a|1;b=2][a|]");
}

TEST(empty_or_absent_query_has_no_pairs)
{
	ck_assert_str_eq(parsed(""), "");
	ck_assert_str_eq(parsed(NULL), "");
}

TEST(one_bad_piece_fails_the_whole_query)
{
	ck_assert_str_eq(parsed("a=1&b"), "refused");
	ck_assert_str_eq(parsed("a=1&=2"), "refused");
	ck_assert_str_eq(parsed("a=1&&b=2"), "refused");
	ck_assert_str_eq(parsed("&"), "refused");
}

TEST(whole_uri_must_be_valid_and_gives_its_query)
{
	ck_assert_str_eq(pairs_of(evhttp_parse_query("/a b?k=v", &pairs), &pairs), "refused");
	ck_assert_str_eq(pairs_of(evhttp_parse_query("//h/p?k=v#x=y", &pairs), &pairs), "[k|v]");
	ck_assert_str_eq(pairs_of(evhttp_parse_query("/k=v", &pairs), &pairs), "");
}

TEST_OURS(lenient_query_skips_keyless_pieces_and_supplies_values)
{
	ck_assert_str_eq(parsed_with(EVHTTP_URI_QUERY_NONCONFORMANT, "&a&&=x&b=1"), "[a|][b|1]");
}

TEST_OURS(last_value_replaces_earlier_ones_whatever_their_case)
{
	ck_assert_str_eq(parsed_with(EVHTTP_URI_QUERY_LAST_VAL, "a=1&b=2&A=3&c=4&a=5&B=6"),
	                 "[c|4][a|5][B|6]");
}

/* A search for each key would take billions of steps. */
TEST_OURS(last_value_copes_with_very_many_keys)
{
	enum { KEYS = 100000 };
	char *query = malloc(KEYS * sizeof "99999=&"), *end = query;
	for (int i = 0; i < KEYS; i++)
		end += sprintf(end, "%d=&", i % (KEYS - 1));
	ck_assert_int_eq(evhttp_parse_query_str_flags(query, &pairs, EVHTTP_URI_QUERY_LAST_VAL), 0);
	ck_assert_str_eq(pairs.tqh_first->key, "1");
	evhttp_clear_headers(&pairs);
	free(query);
}
