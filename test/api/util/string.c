#include <event2/util.h>

#include <limits.h>

#include "support/test.h"

EVENT2_PRINTF_(3, 4) static int through_a_va_list(char *buf, size_t size, const char *format, ...)
{
	va_list values;
	va_start(values, format);
	int len = evutil_vsnprintf(buf, size, format, values);
	va_end(values);
	return len;
}

TEST_EACH(formatting_terminates_and_gives_the_full_length, 2)
{
	int (*print)(char *, size_t, const char *, ...) = _i ? through_a_va_list : evutil_snprintf;
	char text[6];
	ck_assert_int_eq(print(text, sizeof text, "%d %s", 12, "ab"), 5);
	ck_assert_str_eq(text, "12 ab");
	ck_assert_int_eq(print(text, sizeof text, "%d", 12345678), 8);
	ck_assert_str_eq(text, "12345");
}

TEST_OURS(formatting_that_fails_leaves_an_empty_string)
{
	SKIP_ON_WINDOWS("a printf that fails on such text");
	char text[16];
	ck_assert_int_lt(evutil_snprintf(text, sizeof text, "ab%ls", L"\xd800"), 0);
	ck_assert_str_eq(text, "");
}

TEST(formatting_into_no_room_gives_zero)
{
	char text[] = "kept";
	ck_assert_int_eq(evutil_snprintf(text, 0, "%d", 123), 0);
	ck_assert_str_eq(text, "kept");
}

TEST(numbers_use_all_64_bits)
{
	char *end;
	ck_assert_int_eq(evutil_strtoll("-9223372036854775808", NULL, 10), EV_INT64_MIN);
	ck_assert_int_eq(evutil_strtoll("99999999999999999999", NULL, 10), EV_INT64_MAX);
	ck_assert_int_eq(evutil_strtoll(" 100000000 rest", &end, 16), INT64_C(1) << 32);
	ck_assert_str_eq(end, " rest");
}

TEST(comparison_ignores_case_and_gives_a_sign)
{
	ck_assert_int_eq(evutil_ascii_strcasecmp("Content-Length", "content-LENGTH"), 0);
	ck_assert_int_eq(evutil_ascii_strcasecmp("", ""), 0);
	ck_assert_int_eq(evutil_ascii_strcasecmp("a", "Z"), -1);
	ck_assert_int_eq(evutil_ascii_strcasecmp("abc", "AB"), 1);
	ck_assert_int_eq(evutil_ascii_strcasecmp("AB", "abc"), -1);
}

static int
lower(char c)
{
	return c + (c >= 'A' && c <= 'Z' ? 'a' - 'A' : 0);
}

TEST(only_ascii_letters_are_folded)
{
	for (int a = CHAR_MIN; a <= CHAR_MAX; a++) {
		for (int b = CHAR_MIN; b <= CHAR_MAX; b++) {
			int expected = (lower(a) > lower(b)) - (lower(a) < lower(b));
			if (evutil_ascii_strcasecmp((char[]){ a, 0 }, (char[]){ b, 0 }) != expected)
				ck_abort_msg("%d and %d are in the wrong order", a, b);
		}
	}
}

TEST(bounded_comparison_stops_at_the_bound_or_the_nul)
{
	ck_assert_int_eq(evutil_ascii_strncasecmp("a", "b", 0), 0);
	ck_assert_int_eq(evutil_ascii_strncasecmp((char[]){ 'a', 'B' }, "Abz", 2), 0);
	ck_assert_int_eq(evutil_ascii_strncasecmp("abc", "ABD", 3), -1);
	ck_assert_int_eq(evutil_ascii_strncasecmp("ab\0x", "AB\0y", 4), 0);
}
