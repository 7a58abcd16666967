#include "wire/http_chunk.h"
#include "wire/http_head.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/test.h"

static struct et_span
span(const char *text)
{
	return (struct et_span){ text, strlen(text) };
}

static bool
equals(struct et_span got, const char *text)
{
	return got.len == strlen(text) && memcmp(got.data, text, got.len) == 0;
}

static enum et_parse
find_line_slowly(struct et_span in, size_t *len, size_t *taken)
{
	for (size_t i = 0; i < in.len; i++) {
		bool after_cr = i > 0 && in.data[i - 1] == '\r';
		*len = i - after_cr;
		*taken = i + 1;
		if (in.data[i] == '\n')
			return ET_DONE;
		if (in.data[i] == '\0' || after_cr)
			return ET_MALFORMED;
	}
	return ET_NEED_MORE;
}

static bool
takes_the_same_line(struct et_span whole)
{
	size_t len = 0, taken = 0;
	struct et_span in = whole, line;
	enum et_parse result = et_http_take_line(&in, &line);
	if (result != find_line_slowly(whole, &len, &taken))
		return false;
	if (result != ET_DONE)
		return in.data == whole.data && in.len == whole.len;
	return line.data == whole.data && line.len == len && in.len == whole.len - taken;
}

TEST(lines_are_found_as_by_looking_at_each_byte)
{
	static const char odd[] = "\r\n\n\0\t\x0c\x0e\x80\x8a\x8d\xff";
	uint64_t seed = 1;
	int differences = 0;
	for (int round = 0; round < 100000; round++) {
		size_t len = 1 + random_below(&seed, 40);
		char *bytes = malloc(len); /* Exact, so that a sanitizer sees any overrun. */
		for (size_t i = 0; i < len; i++)
			bytes[i] =
				random_below(&seed, 8) ? 'a' : odd[random_below(&seed, sizeof odd)];
		differences += !takes_the_same_line((struct et_span){ bytes, len });
		free(bytes);
	}
	ck_assert_int_eq(differences, 0);
}
END_TEST

TEST(tokens_are_those_of_the_standard)
{
	int differences = 0;
	for (int c = 0; c < 256; c++) {
		bool allowed = isalnum(c) || (c != 0 && strchr("!#$%&'*+-.^_`|~", c));
		differences +=
			et_http_is_token((struct et_span){ &(char){ (char)c }, 1 }) != allowed;
		for (size_t at = 0; at < 40; at++) {
			char name[] = "A-Name-Of-Forty-Letters-And-Some-Hyphens";
			name[at] = (char)c;
			differences += et_http_is_token((struct et_span){ name, 40 }) != allowed;
		}
	}
	ck_assert_int_eq(differences, 0);
	ck_assert(!et_http_is_token(span("")));
}
END_TEST

TEST(a_word_matches_in_any_case_and_no_other_way)
{
	static const char *const words[] = { "te", "chunked", "upgrades", "100-continue",
		                             "sec-websocket-version" };
	int differences = 0;
	for (int i = 0; i < COUNT(words); i++) {
		for (size_t at = 0; words[i][at] != '\0'; at++) {
			for (int c = 1; c < 256; c++) {
				char text[32];
				snprintf(text, sizeof text, "%s", words[i]);
				text[at] = (char)c;
				differences += et_http_is_word(span(text), words[i]) !=
				               (tolower(c) == words[i][at]);
			}
		}
	}
	ck_assert_int_eq(differences, 0);
	ck_assert(!et_http_is_word(span("closed"), "close"));
}
END_TEST

TEST(a_request_line_has_three_parts)
{
	struct et_http_request_line line;
	ck_assert(et_http_parse_request_line(span("M-1 /a b HTTP/1.0 "), &line));
	ck_assert(equals(line.method, "M-1") && equals(line.target, "/a b"));
	ck_assert(line.version.major == 1 && line.version.minor == 0);
	static const char *const bad[] = { "",
		                           " / HTTP/1.1",
		                           "GET\t/ HTTP/1.1",
		                           "GET //HTTP/1.1",
		                           "GET / http/1.1",
		                           "GET / HTTP/1,1",
		                           "GET / HTTP/1.x",
		                           "GET HTTP/1.1" };
	for (int i = 0; i < COUNT(bad); i++)
		ck_assert_msg(!et_http_parse_request_line(span(bad[i]), &line), "%s", bad[i]);
}
END_TEST

TEST(a_status_line_may_lack_its_reason)
{
	struct et_http_status_line line;
	ck_assert(et_http_parse_status_line(span("HTTP/1.1 404 Not Found"), &line));
	ck_assert(line.code == 404 && equals(line.reason, "Not Found"));
	ck_assert(et_http_parse_status_line(span("HTTP/1.1 204"), &line) && line.reason.len == 0);
	static const char *const bad[] = { "HTTP/1.1",     "HTTP/1.1 ",           "HTTP/1.1 -",
		                           "HTTP/1.1 x20", "HTTP/1.1 4294967496", "HTTP/2.0 200" };
	for (int i = 0; i < COUNT(bad); i++)
		ck_assert_msg(!et_http_parse_status_line(span(bad[i]), &line), "%s", bad[i]);
}
END_TEST

TEST(a_field_is_trimmed_and_a_fold_has_no_name)
{
	struct et_http_field field;
	ck_assert(et_http_parse_field(span("A:\t b: c \t"), &field));
	ck_assert(equals(field.name, "A") && equals(field.value, "b: c"));
	ck_assert(et_http_parse_field(span("\tb: c"), &field));
	ck_assert(field.name.len == 0 && equals(field.value, "b: c"));
}
END_TEST

TEST(a_name_loses_its_invisible_ends_and_is_doubtful_if_it_had_any_such_byte)
{
	struct et_http_field field;
	ck_assert(et_http_parse_field(span("\vA b\t : c"), &field) && field.doubtful_name);
	ck_assert(equals(field.name, "A b") && equals(field.value, "c"));
	ck_assert(et_http_parse_field(span("A/\xe9[0]:c"), &field) && !field.doubtful_name);
	ck_assert(equals(field.name, "A/\xe9[0]"));
	ck_assert(!et_http_parse_field(span("\v:c"), &field));
	ck_assert(!et_http_parse_field(span(":c"), &field));
}
END_TEST

TEST(a_list_skips_empty_items)
{
	struct et_span list = span(", A ,,\tb-C,"), item;
	ck_assert(et_http_take_item(&list, &item) && et_http_is_word(item, "a"));
	ck_assert(et_http_take_item(&list, &item) && et_http_is_word(item, "b-c"));
	ck_assert(!et_http_take_item(&list, &item));
	ck_assert(!et_http_is_word(span("b\rc"), "b-c"));
}
END_TEST

TEST(sizes_stop_at_the_largest_signed_number)
{
	int64_t size;
	ck_assert(et_http_parse_length(span("009223372036854775807"), &size) && size == INT64_MAX);
	ck_assert(!et_http_parse_length(span("9223372036854775808"), &size));
	ck_assert(et_http_parse_chunk_size(span("007fffffffFFFFFFFF"), &size) && size == INT64_MAX);
	ck_assert(!et_http_parse_chunk_size(span("8000000000000000"), &size));
	ck_assert(!et_http_parse_chunk_size(span("1 2"), &size));
	ck_assert(!et_http_parse_chunk_size(span(";a"), &size));
}
END_TEST

TEST(sizes_are_written_as_printf_would)
{
	for (uint64_t size = UINT64_MAX, last = 1; last != 0; last = size, size /= 7) {
		char wanted[24], line[ET_HTTP_CHUNK_LINE_ROOM];
		snprintf(wanted, sizeof wanted, "%" PRIx64 "\r\n", size);
		ck_assert(equals((struct et_span){ line, et_http_format_chunk_size(size, line) },
		                 wanted));
	}
}
END_TEST

/* Gives how many parsers accept it. Any part that they return must lie inside. */
static int
parse_every_way(struct et_span line, bool *stayed_inside)
{
	struct et_http_request_line request = { line, line, { 0 } };
	struct et_http_status_line status = { .reason = line };
	struct et_http_field field = { line, line, false };
	int64_t size;
	int accepted = et_http_parse_request_line(line, &request) +
	               et_http_parse_status_line(line, &status) +
	               et_http_parse_field(line, &field) + et_http_parse_chunk_size(line, &size);
	const struct et_span parts[] = { request.method, request.target, status.reason, field.name,
		                         field.value };
	for (int i = 0; i < COUNT(parts); i++)
		*stayed_inside &= parts[i].data >= line.data &&
		                  parts[i].len <= (size_t)(line.data + line.len - parts[i].data);
	return accepted;
}

TEST(damaged_lines_are_never_read_beyond_their_end)
{
	static const char *const sound[] = { "GET /a HTTP/1.1", "HTTP/1.1 200 OK", "Name: value",
		                             "1f;a=\"b\\\"\"" };
	uint64_t seed = 2;
	int accepted = 0;
	bool stayed_inside = true;
	for (int round = 0; round < 50000; round++) {
		const char *model = sound[round % COUNT(sound)];
		size_t len = 1 + random_below(&seed, strlen(model));
		char *bytes = memcpy(malloc(len + 1), model, len);
		bytes[len] =
			"\r\n"[random_below(&seed, 2)]; /* A taken line has its ending after it. */
		bytes[random_below(&seed, len)] = " :;\t\"1\xff"[random_below(&seed, 7)];
		accepted += parse_every_way((struct et_span){ bytes, len }, &stayed_inside);
		free(bytes);
	}
	ck_assert(stayed_inside && accepted > 1000);
}
END_TEST
