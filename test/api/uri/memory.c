#include "describe.h"

#include <event2/keyvalq_struct.h>

#include "support/memory.h"
#include "support/test.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

TEST_FIXTURE(watch_memory, NULL)

TEST(parsed_uri_comes_from_the_programs_allocator_and_goes_back)
{
	struct evhttp_uri *uri = evhttp_uri_parse("s://u@h:1/p?q#f");
	ck_assert_int_gt(live_blocks(), 0);
	evhttp_uri_free(uri);
	ck_assert_int_eq(live_blocks(), 0);
}

static bool
change_host(void)
{
	struct evhttp_uri *uri = evhttp_uri_parse("//old/");
	if (uri == NULL)
		return false;
	bool changed = evhttp_uri_set_host(uri, "new") == 0;
	ck_assert_str_eq(joined(uri), changed ? "//new/" : "//old/");
	evhttp_uri_free(uri);
	return changed;
}

static bool
parse_query(void)
{
	struct evkeyvalq pairs;
	int result = evhttp_parse_query_str_flags("a=1&b=2&a=3", &pairs, EVHTTP_URI_QUERY_LAST_VAL);
	ck_assert_str_eq(pairs_of(result, &pairs), result == 0 ? "[b|2][a|3]" : "refused");
	return result == 0;
}

static bool
escape_each_way(void)
{
	char *texts[] = { evhttp_encode_uri("<"), evhttp_decode_uri("<"), evhttp_htmlescape("<") };
	int made = 0;
	for (int i = 0; i < COUNT(texts); i++) {
		if (texts[i] != NULL) {
			free_watched(texts[i]);
			made++;
		}
	}
	return made == COUNT(texts);
}

static bool (*const scenes[])(void) = { change_host, parse_query, escape_each_way };

TEST_OURS_EACH(refused_allocation_is_reported_and_changes_nothing, COUNT(scenes))
{
	refuse_each_allocation(scenes[_i]);
}

#endif
