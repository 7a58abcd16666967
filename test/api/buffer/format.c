/* evbuffer_add_printf against libc's printf. */
#include <limits.h>
#include <wchar.h>

#include "buffers.h"

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

/* Unchecked by the compiler, since some formats are odd on purpose. */
static void
expect_as_libc(const char *format, ...)
{
	static char expected[8192];
	va_list values;
	va_start(values, format);
	int len = vsnprintf(expected, sizeof expected, format, values);
	va_end(values);
	va_start(values, format);
	int added = evbuffer_add_vprintf(buf, format, values);
	va_end(values);
	if (added != len || !holds(buf, expected, len))
		ck_abort_msg("\"%s\" gave \"%s\", not \"%s\"", format, text_of(buf), expected);
	evbuffer_drain(buf, len);
}

static void
expect_integer_as_libc(const char *options, char letter, uint64_t value)
{
	char format[64];
	sprintf(format, "<%%%s%c %%%sl%c %%%sll%c %%%sz%c>", options, letter, options, letter,
	        options, letter, options, letter);
	expect_as_libc(format, (int)value, (long)value, (long long)value, (size_t)value);
}

TEST(integers_match_libc_at_every_length)
{
	static const char *const options[] = { "",    "1", "7",   "07", "-7",
		                               "-07", "0", "024", "+",  ".3" };
	for (int i = 0; i < COUNT(options); i++)
		for (const char *letter = "diuxXo"; *letter != '\0'; letter++) {
			uint64_t power = 1;
			for (int bit = 0; bit < 64; bit++, power *= 10) {
				uint64_t edge = bit < 20 ? power : (uint64_t)1 << bit;
				expect_integer_as_libc(options[i], *letter, edge - 1);
				expect_integer_as_libc(options[i], *letter, edge);
				expect_integer_as_libc(options[i], *letter, -edge);
			}
		}
}
END_TEST

TEST(strings_and_characters_match_libc)
{
	const char unterminated[3] = { 'a', 'b', 'c' };
	expect_as_libc("");
	expect_as_libc("a literal of some length, 100%% plain");
	expect_as_libc("%s%s|%8s|%-8s|%2s|%08s", "", "x", "right", "left", "longer", "zero");
	expect_as_libc("%.2s|%.9s|%.0s|%.s|%6.2s", "abc", "abc", "abc", "abc", "abc");
	expect_as_libc("%.*s|%.*s", 3, unterminated, -1, "whole");
	expect_as_libc("%c%c%c|%3c|%-3c|", 'a', 0, 200, 'b', 'c');
	expect_as_libc("%s", sample(5000) + 1);
}
END_TEST

TEST(rarer_conversions_match_libc)
{
	expect_as_libc("%d %s %.2f %g %d", 1, "two", 3.14159, 1e100, 5);
	expect_as_libc("%2$s %1$d", 1, "two");
	expect_as_libc("%*d|%-*s|%.*d", 5, 1, 4, "x", 3, 2);
	expect_as_libc("%p %#x % d %hd %hhu %jd", (void *)buf, 255, 1, 70000, 300, (intmax_t)-1);
	expect_as_libc("%ls %lc", L"wide", (wint_t)L'w');
	expect_as_libc("%s%3000.1f%s", "a", 0.5, "b");
	expect_as_libc("%2000d%.1f", 1, 0.5);
	expect_as_libc("%d %s %d", 1, NULL, 2);

	int count = 0;
	expect_as_libc("%d %.1f%n.", 12, 0.5, &count);
	ck_assert_int_eq(count, 6);
}
END_TEST

TEST(text_that_outgrows_the_room_is_whole)
{
	static char expected[200000];
	size_t len = 0;
	for (int i = 0; i < 500; i++) {
		len += sprintf(expected + len, "%.*s%05d;", i, sample(i), i);
		evbuffer_add_printf(buf, "%.*s%05d;", i, sample(i), i);
	}
	ck_assert(holds(buf, expected, len));
}
END_TEST

TEST(a_nul_follows_the_text)
{
	add_text(buf, "overwritten");
	evbuffer_drain(buf, SIZE_MAX);
	ck_assert_int_eq(evbuffer_add_printf(buf, "%s=%d", "n", 42), 4);
	ck_assert_str_eq((char *)evbuffer_pullup(buf, -1), "n=42");
}
END_TEST

TEST(text_that_cannot_be_encoded_adds_nothing)
{
	SKIP_ON_WINDOWS("a printf that fails on such text");
	add_text(buf, "kept");
	ck_assert_int_eq(evbuffer_add_printf(buf, "lost %ls", L"\x20ac"), -1);
	ck_assert_str_eq(text_of(buf), "kept");
}
END_TEST
