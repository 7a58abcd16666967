/* Positions, peeking, searches and lines. */
#include "buffers.h"

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

TEST(positions_reach_the_end_and_no_further)
{
	char byte;
	add_extents(buf, "ab|cd");
	struct evbuffer_ptr ptr = position(buf, 3);
	ck_assert_int_eq(evbuffer_ptr_set(buf, &ptr, 1, EVBUFFER_PTR_ADD), 0);
	ck_assert_int_eq(ptr.pos, 4);
	ck_assert_int_eq(evbuffer_copyout_from(buf, &ptr, &byte, 1), 0);
	ck_assert_int_eq(evbuffer_peek(buf, -1, &ptr, NULL, 0), 0);
	ck_assert_int_eq(evbuffer_ptr_set(buf, &ptr, 1, EVBUFFER_PTR_ADD), -1);
	ck_assert_int_eq(ptr.pos, -1);
	ck_assert_int_eq(evbuffer_ptr_set(buf, &ptr, 0, EVBUFFER_PTR_ADD), -1);
	ck_assert_int_eq(evbuffer_search(buf, "a", 1, &ptr).pos, -1);
	ptr = position(buf, 1);
	ck_assert_int_eq(evbuffer_ptr_set(buf, &ptr, SIZE_MAX, EVBUFFER_PTR_ADD), -1);
}
END_TEST

TEST_OURS(positions_survive_appends_even_at_the_end)
{
	add_text(buf, "xax");
	struct evbuffer_ptr middle = position(buf, 1), end = position(buf, 3);
	add_extents(buf, "b|x");
	ck_assert_int_eq(evbuffer_search(buf, "x", 1, &middle).pos, 2);
	ck_assert_int_eq(evbuffer_search(buf, "x", 1, &end).pos, 4);
}
END_TEST

TEST(peek_counts_the_extents_that_cover_a_length)
{
	struct iovec extents[3] = { [2] = { NULL, 99 } };
	add_extents(buf, "ab|cde|f|g");
	ck_assert_int_eq(evbuffer_peek(buf, 3, NULL, extents, 3), 2);
	ck_assert_uint_eq(extents[1].iov_len, 3);
	ck_assert_uint_eq(extents[2].iov_len, 99);
	ck_assert_int_eq(evbuffer_peek(buf, 100, NULL, extents, 1), 4);
	ck_assert_int_eq(evbuffer_peek(buf, -1, NULL, extents, 2), 2);
	ck_assert_int_eq(evbuffer_peek(buf, -1, NULL, NULL, 0), 4);
	struct evbuffer_ptr start = position(buf, 3);
	ck_assert_int_eq(evbuffer_peek(buf, 3, &start, extents, 3), 2);
	ck_assert_uint_eq(extents[0].iov_len, 2);
	ck_assert_mem_eq(extents[0].iov_base, "de", 2);
}
END_TEST

TEST(a_match_crosses_extents_and_ends_inside_the_range)
{
	add_extents(buf, "nee|dne|e|dle.");
	struct evbuffer_ptr too_soon = position(buf, 9), end = position(buf, 10);
	ck_assert_int_eq(evbuffer_search(buf, "needle", 6, NULL).pos, 4);
	ck_assert_int_eq(evbuffer_search_range(buf, "needle", 6, NULL, &end).pos, 4);
	ck_assert_int_eq(evbuffer_search_range(buf, "needle", 6, NULL, &too_soon).pos, -1);
	ck_assert_int_eq(evbuffer_search(buf, "le.x", 4, NULL).pos, -1);
	ck_assert_int_eq(evbuffer_search(buf, "", 0, &end).pos, 10);
	ck_assert_mem_eq(evbuffer_find(buf, (const unsigned char *)"needle", 6), "needle", 6);
	ck_assert_uint_eq(evbuffer_get_contiguous_space(buf), 10);
}
END_TEST

TEST(a_range_that_ends_at_a_failed_search_holds_nothing)
{
	add_text(buf, "name: half a li");
	struct evbuffer_ptr no_end = evbuffer_search_eol(buf, NULL, NULL, EVBUFFER_EOL_LF);
	ck_assert_int_eq(evbuffer_search_range(buf, ":", 1, NULL, &no_end).pos, -1);
}
END_TEST

TEST(a_match_is_found_at_every_offset_among_near_misses)
{
	static const char *const patterns[] = { "ba", "ab", "aab", "aba",
		                                "aaaaaaabaaaaaaaaaaaaaaa" };
	char text[400];
	for (int i = 0; i < COUNT(patterns); i++)
		for (size_t pos = 0, len = strlen(patterns[i]); pos + len <= sizeof text; pos++) {
			memcpy((char *)memset(text, 'a', sizeof text) + pos, patterns[i], len);
			evbuffer_add(buf, text, sizeof text);
			if (evbuffer_search(buf, patterns[i], len, NULL).pos != (ev_ssize_t)pos)
				ck_abort_msg("%s was missed at %zu", patterns[i], pos);
			evbuffer_drain(buf, sizeof text);
		}
}
END_TEST

/* All the lines that can be read, each in brackets. */
static const char *
lines_of(enum evbuffer_eol_style style)
{
	for (char *line; (line = evbuffer_readln(buf, NULL, style)) != NULL; free(line))
		note("[%s]", line);
	return story();
}

TEST_EACH(each_style_ends_lines_its_own_way, 4)
{
	static const char *const expected[] = {
		[EVBUFFER_EOL_ANY] = "[a] [b] [c] [d]",
		[EVBUFFER_EOL_CRLF] = "[a] [b] [] [c\rd\r]",
		[EVBUFFER_EOL_CRLF_STRICT] = "[a] [b\n\nc\rd\r]",
		[EVBUFFER_EOL_LF] = "[a\r] [b] [] [c\rd\r\r]",
	};
	add_extents(buf, "a\r|\nb\n|\nc\rd\r|\r|\nrest");
	ck_assert_str_eq(lines_of(_i), expected[_i]);
	ck_assert_str_eq(text_of(buf), "rest");
}
END_TEST

TEST(a_line_may_hold_or_end_at_a_nul)
{
	size_t len;
	evbuffer_add(buf, "a\0b\nc\n\0d\r\n", 10);
	char *line = evbuffer_readln(buf, &len, EVBUFFER_EOL_LF);
	ck_assert_uint_eq(len, 3);
	ck_assert_mem_eq(line, "a\0b", 4);
	free(line);
	ck_assert_str_eq(lines_of(EVBUFFER_EOL_NUL), "[c\n]");
	line = evbuffer_readline(buf);
	ck_assert_str_eq(line, "d");
	free(line);
}
END_TEST

TEST(an_unknown_style_finds_no_line)
{
	size_t len = 1, ending = 1;
	add_text(buf, "line\n");
	ck_assert_ptr_null(evbuffer_readln(buf, &len, 99));
	ck_assert_int_eq(evbuffer_search_eol(buf, NULL, &ending, 99).pos, -1);
	ck_assert(len == 0 && ending == 0);
}
END_TEST

TEST(a_cr_before_the_start_is_no_part_of_the_ending)
{
	size_t ending;
	add_text(buf, "a\r\n");
	struct evbuffer_ptr start = position(buf, 2);
	ck_assert_int_eq(evbuffer_search_eol(buf, &start, &ending, EVBUFFER_EOL_CRLF).pos, 2);
	ck_assert_uint_eq(ending, 1);
}
END_TEST

TEST_EACH(a_crlf_may_arrive_in_two_parts, 2)
{
	enum evbuffer_eol_style style = _i ? EVBUFFER_EOL_CRLF : EVBUFFER_EOL_CRLF_STRICT;
	add_text(buf, "skip:line\r");
	ck_assert_str_eq(lines_of(style), "");
	evbuffer_drain(buf, 5);
	add_extents(buf, "\n");
	ck_assert_str_eq(lines_of(style), "[line]");
}
END_TEST

TEST_EACH(an_ending_put_among_searched_bytes_is_found, 4)
{
	struct iovec extent;
	add_text(buf, "ab-cd");
	add_text(other, "ab\n");
	ck_assert_str_eq(lines_of(EVBUFFER_EOL_LF), "");
	if (_i == 0)
		evbuffer_pullup(buf, 3)[2] = '\n';
	else if (_i == 1 && evbuffer_peek(buf, -1, NULL, &extent, 1) == 1)
		((char *)extent.iov_base)[2] = '\n';
	else if (_i == 2)
		evbuffer_prepend(buf, "ab\n", 3);
	else
		evbuffer_prepend_buffer(buf, other);
	ck_assert_str_eq(lines_of(EVBUFFER_EOL_LF), "[ab]");
}
END_TEST
