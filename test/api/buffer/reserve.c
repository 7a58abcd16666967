/* Expanding, reserving and committing. */
#include "buffers.h"

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

static void
fill(struct iovec *room, const char *text)
{
	room->iov_len = strlen(text);
	memcpy(room->iov_base, text, room->iov_len);
}

TEST_OURS(expanded_room_is_contiguous)
{
	struct iovec extent;
	evbuffer_add(buf, sample(900), 900);
	ck_assert_int_eq(evbuffer_expand(buf, 5000), 0);
	ck_assert_uint_eq(evbuffer_get_length(buf), 900);
	for (int i = 0; i < 100; i++)
		evbuffer_add(buf, sample(50), 50);
	struct evbuffer_ptr start = position(buf, 900);
	ck_assert_int_eq(evbuffer_peek(buf, 5000, &start, &extent, 1), 1);
}
END_TEST

TEST(an_empty_buffer_reserves_one_vector)
{
	struct iovec room[4];
	ck_assert_int_eq(evbuffer_reserve_space(buf, 10, room, 0), -1);
	ck_assert_int_eq(evbuffer_reserve_space(buf, 100000, room, 4), 1);
	ck_assert_uint_ge(room[0].iov_len, 100000);
	ck_assert_int_eq(evbuffer_reserve_space(buf, 0, room, 4), 0);
	ck_assert_uint_eq(evbuffer_get_length(buf), 0);
}
END_TEST

TEST(two_vectors_use_the_tail_first_and_commit_as_one_change)
{
	struct iovec room[2];
	add_text(buf, "ab");
	evbuffer_add_cb(buf, note_change, "cb");
	ck_assert_int_eq(evbuffer_reserve_space(buf, 5000, room, 2), 2);
	ck_assert_ptr_eq(room[0].iov_base, evbuffer_pullup(buf, -1) + 2);
	ck_assert_uint_ge(room[0].iov_len + room[1].iov_len, 5000);
	fill(&room[0], "cd");
	fill(&room[1], "efg");
	ck_assert_int_eq(evbuffer_commit_space(buf, room, 2), 0);
	ck_assert_str_eq(extents_of(buf), "abcd|efg");
	ck_assert_str_eq(story(), "cb:2+5-0");
}
END_TEST

TEST(reserving_again_continues_after_what_was_committed)
{
	struct iovec first, again;
	evbuffer_reserve_space(buf, 100, &first, 1);
	evbuffer_reserve_space(buf, 50, &again, 1);
	ck_assert_ptr_eq(again.iov_base, first.iov_base);
	ck_assert_int_eq(evbuffer_commit_space(buf, &again, 0), 0);
	fill(&again, "");
	ck_assert_int_eq(evbuffer_commit_space(buf, &again, 1), 0);
	evbuffer_reserve_space(buf, 50, &again, 1);
	fill(&again, "abc");
	ck_assert_int_eq(evbuffer_commit_space(buf, &again, 1), 0);
	evbuffer_reserve_space(buf, 50, &again, 1);
	ck_assert_ptr_eq(again.iov_base, (char *)first.iov_base + 3);
}
END_TEST

TEST(a_commit_that_does_not_match_adds_nothing)
{
	struct iovec room;
	add_text(buf, "ab");
	evbuffer_reserve_space(buf, 10, &room, 1);
	room.iov_len++;
	ck_assert_int_eq(evbuffer_commit_space(buf, &room, 1), -1);
	fill(&room, "stale");
	add_text(buf, "c");
	ck_assert_int_eq(evbuffer_commit_space(buf, &room, 1), -1);
	ck_assert_str_eq(text_of(buf), "abc");
}
END_TEST

TEST(abandoned_room_leaves_no_empty_extent)
{
	struct iovec room;
	evbuffer_reserve_space(buf, 10, &room, 1);
	evbuffer_add_reference(buf, "b", 1, NULL, NULL);
	evbuffer_expand(buf, 5000);
	evbuffer_prepend(buf, "a", 1);
	evbuffer_add_reference(buf, "", 0, NULL, NULL);
	evbuffer_add_reference(buf, "c", 1, NULL, NULL);
	ck_assert_int_eq(evbuffer_peek(buf, -1, NULL, NULL, 0), 3);
	ck_assert_str_eq(extents_of(buf), "a|b|c");
}
END_TEST

TEST_OURS_EACH(a_head_whose_address_was_given_out_stays_there, 3)
{
	struct iovec seen[2];
	struct evbuffer_ptr start;
	add_text(buf, "head");
	if (_i == 0) {
		evbuffer_peek(buf, -1, NULL, seen, 1);
	} else if (_i == 1) {
		evbuffer_ptr_set(buf, &start, 0, EVBUFFER_PTR_SET);
		evbuffer_peek(buf, -1, &start, seen, 1);
	} else {
		seen[0].iov_base = evbuffer_pullup(buf, -1);
	}
	ck_assert_int_eq(evbuffer_expand(buf, 9000), 0);
	ck_assert_int_eq(evbuffer_peek(buf, -1, NULL, &seen[1], 1), 1);
	ck_assert_ptr_eq(seen[1].iov_base, seen[0].iov_base);
}
END_TEST

TEST_EACH(a_short_head_and_a_long_body_make_one_extent, 3)
{
	struct iovec room;
	add_text(buf, "head");
	if (_i == 0) {
		evbuffer_add_printf(buf, "%9000d", 1);
	} else if (_i == 1) {
		evbuffer_expand(buf, 9000);
		evbuffer_add(buf, sample(9000), 9000);
	} else {
		ck_assert_int_eq(evbuffer_reserve_space(buf, 9000, &room, 1), 1);
		room.iov_len = 9000;
		memset(room.iov_base, 'x', room.iov_len);
		evbuffer_commit_space(buf, &room, 1);
	}
	ck_assert_int_eq(evbuffer_peek(buf, -1, NULL, &room, 1), 1);
	ck_assert_uint_eq(room.iov_len, 9004);
	ck_assert_mem_eq(room.iov_base, "head", 4);
}
END_TEST
