#include <event2/http.h>

#include <stdlib.h>

#include "support/test.h"

#define ASSERT_GIVES(call, expected)                                                               \
	do {                                                                                       \
		char *given = call;                                                                \
		ck_assert_str_eq(given, expected);                                                 \
		free(given);                                                                       \
	} while (0)

TEST(encoding_keeps_only_unreserved_bytes)
{
	ASSERT_GIVES(evhttp_encode_uri(""), "");
	ASSERT_GIVES(evhttp_encode_uri("aZ09-._~"), "aZ09-._~");
	ASSERT_GIVES(evhttp_encode_uri("/ +%\xff"), "%2F%20%2B%25%FF");
	ASSERT_GIVES(evhttp_uriencode("a +", -1, 1), "a+%2B");
}

TEST(encoding_takes_as_many_bytes_as_it_is_told)
{
	ASSERT_GIVES(evhttp_uriencode("a\0bc", 3, 0), "a%00b");
	ASSERT_GIVES(evhttp_uriencode("abc", 0, 0), "");
}

TEST_OURS(encoding_refuses_a_size_that_no_text_can_have)
{
	ck_assert_ptr_null(evhttp_uriencode("a", EV_SSIZE_MAX, 0));
}

TEST(decoding_leaves_bad_escapes_alone)
{
	ASSERT_GIVES(evhttp_uridecode("%41%6a%6A%zz%%41%4", 0, NULL), "Ajj%zz%A%4");
	ASSERT_GIVES(evhttp_uridecode("%2541", 0, NULL), "%41");
}

TEST(decoding_counts_nul_bytes)
{
	size_t size;
	char *decoded = evhttp_uridecode("a%00b", 0, &size);
	ck_assert_uint_eq(size, 3);
	ck_assert_mem_eq(decoded, "a\0b", 4);
	free(decoded);
}

TEST(plus_is_a_space_when_asked_or_within_a_query)
{
	ASSERT_GIVES(evhttp_uridecode("a+%2B", 0, NULL), "a++");
	ASSERT_GIVES(evhttp_uridecode("a+%2B", 1, NULL), "a +");
	ASSERT_GIVES(evhttp_decode_uri("/a+%3F+?b+c"), "/a+?+?b c");
}

TEST(markup_becomes_character_references)
{
	ASSERT_GIVES(evhttp_htmlescape(""), "");
	ASSERT_GIVES(evhttp_htmlescape("x<a b='c' d=\"&\">"),
	             "x&lt;a b=&#039;c&#039; d=&quot;&amp;&quot;&gt;");
	ck_assert_ptr_null(evhttp_htmlescape(NULL));
}
