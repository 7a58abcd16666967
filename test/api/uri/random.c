/* Both libraries must give the same answers to seeded random texts, and so the same digest. To see
 * where they part, set TEST_PRINT_ANSWERS and compare the output of a run on each. */
#include "describe.h"

#include <event2/keyvalq_struct.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

enum { TEXTS = 30000 };

static uint64_t seed = 1;
static uint32_t digest;
static char text[256];

static void
choose_text(void)
{
	static const char *const starts[] = { "", "", "/", "//", "http://", "s:", "//[", "k=" };
	static const char *const pieces[] = {
		"a",   "Zf",  "example.org", "0", "80",   "65536",    "/",       "/",    ":",
		":",   "@",   "?",           "#", "&",    "=",        "&k=",     "+",    "%",
		"%2f", "%00", "%e",          ".", "-_~",  "!$'()*,;", "[",       "]",    "[::1]",
		"::",  "v1.", "1.2.3.4",     " ", "<\">", "\xc3\xa9", "\\^`{|}", "\r\n", "\x7f",
	};
	char *end = stpcpy(text, starts[random_below(&seed, COUNT(starts))]);
	for (int left = random_below(&seed, 8); left > 0; left--)
		end = stpcpy(end, pieces[random_below(&seed, COUNT(pieces))]);
}

static void
record(const char *answer)
{
	static int printing = -1;
	if (printing < 0)
		printing = getenv("TEST_PRINT_ANSWERS") != NULL;
	if (printing)
		dprintf(1, "%s => %s\n", text, answer);
	do
		digest = digest * 16777619 + (unsigned char)*answer + 1;
	while (*answer++ != '\0');
}

static void
record_and_free(char *answer)
{
	record(answer);
	free(answer);
}

TEST(random_uris_split_and_join_as_on_the_reference)
{
	for (int i = 0; i < TEXTS; i++) {
		choose_text();
		struct evhttp_uri *uri = evhttp_uri_parse_with_flags(text, i % 2);
		record(parts_of(uri));
		if (uri != NULL) {
			record(joined(uri));
			evhttp_uri_free(uri);
		}
	}
	ck_assert_uint_eq(digest, 2797650536U);
}

TEST(random_parts_are_accepted_as_on_the_reference)
{
	static int (*const setters[])(struct evhttp_uri *, const char *) = {
		evhttp_uri_set_scheme, evhttp_uri_set_userinfo, evhttp_uri_set_host,
		evhttp_uri_set_path,   evhttp_uri_set_query,    evhttp_uri_set_fragment,
	};
	struct evhttp_uri *uri = evhttp_uri_new();
	for (int i = 0; i < TEXTS; i++) {
		choose_text();
		evhttp_uri_set_flags(uri, random_below(&seed, 2));
		record(setters[i % COUNT(setters)](uri, text) == 0 ? joined(uri) : "not set");
	}
	evhttp_uri_free(uri);
	ck_assert_uint_eq(digest, 4279420353U);
}

TEST(random_queries_parse_as_on_the_reference)
{
	struct evkeyvalq pairs;
	for (int i = 0; i < TEXTS; i++) {
		choose_text();
		record(pairs_of(evhttp_parse_query_str(text, &pairs), &pairs));
		record(pairs_of(evhttp_parse_query(text, &pairs), &pairs));
	}
	ck_assert_uint_eq(digest, 212775554U);
}

TEST(random_texts_are_escaped_as_on_the_reference)
{
	for (int i = 0; i < TEXTS; i++) {
		choose_text();
		record_and_free(evhttp_uriencode(text, -1, i % 2));
		record_and_free(evhttp_uridecode(text, i % 2, NULL));
		record_and_free(evhttp_decode_uri(text));
		record_and_free(evhttp_htmlescape(text));
	}
	ck_assert_uint_eq(digest, 4169365242U);
}
