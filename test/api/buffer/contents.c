/* Adding, taking, moving and pulling up. */
#include "buffers.h"

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

TEST(small_adds_coalesce)
{
	add_text(buf, "one ");
	evbuffer_add_printf(buf, "%d ", 2);
	add_text(buf, "three");
	ck_assert_str_eq(extents_of(buf), "one 2 three");
}
END_TEST

TEST_EACH(one_add_to_an_empty_buffer_is_one_extent, 4)
{
	size_t len = (size_t[]){ 1, 1025, 70000, 3000000 }[_i];
	ck_assert_int_eq(evbuffer_add(buf, sample(len), len), 0);
	ck_assert_uint_eq(evbuffer_get_contiguous_space(buf), len);
	ck_assert(holds(buf, sample(len), len));
}
END_TEST

TEST(an_empty_buffer_gives_nothing)
{
	char byte;
	ck_assert_int_eq(evbuffer_add(buf, "", 0), 0);
	ck_assert_int_eq(evbuffer_prepend(buf, "", 0), 0);
	ck_assert_int_eq(evbuffer_drain(buf, 5), 0);
	ck_assert_int_eq(evbuffer_remove(buf, &byte, 1), 0);
	ck_assert_int_eq(evbuffer_copyout(buf, &byte, 1), 0);
	ck_assert_uint_eq(evbuffer_get_contiguous_space(buf), 0);
	ck_assert_uint_eq(EVBUFFER_LENGTH(buf), 0);
	ck_assert_ptr_null(EVBUFFER_DATA(buf));
}
END_TEST

TEST_EACH(absurd_sizes_are_refused, 3)
{
	volatile size_t size = (size_t[]){ SIZE_MAX, SIZE_MAX - 40, EV_SSIZE_MAX }[_i];
	struct iovec room;
	add_text(buf, "kept");
	ck_assert_int_eq(evbuffer_add(buf, "x", size), -1);
	ck_assert_int_eq(evbuffer_prepend(buf, "x", on_reference() ? SIZE_MAX : size), -1);
	ck_assert_int_eq(evbuffer_expand(buf, size), -1);
	ck_assert_int_eq(evbuffer_reserve_space(buf, (ev_ssize_t)size, &room, 1), -1);
	ck_assert_str_eq(text_of(buf), "kept");
}
END_TEST

TEST_OURS(the_length_never_passes_ssize_max)
{
	struct iovec wrapping[] = { { "x", SIZE_MAX }, { "xy", 2 } };
	ck_assert_uint_eq(evbuffer_add_iovec(buf, wrapping, 2), 0);
	ck_assert_int_eq(evbuffer_add_reference(buf, "never read", EV_SSIZE_MAX - 1, NULL, NULL),
	                 0);
	add_text(buf, "x");
	add_text(other, "yz");
	ck_assert_int_eq(evbuffer_add(buf, "x", 1), -1);
	ck_assert_int_eq(errno, EOVERFLOW);
	ck_assert_int_eq(evbuffer_prepend(buf, "x", 1), -1);
	ck_assert_int_eq(evbuffer_add_printf(buf, "x"), -1);
	ck_assert_int_eq(evbuffer_add_reference(buf, "x", 1, NULL, NULL), -1);
	ck_assert_int_eq(evbuffer_add_buffer(buf, other), -1);
	ck_assert_int_eq(evbuffer_prepend_buffer(buf, other), -1);
	ck_assert_int_eq(evbuffer_remove_buffer(other, buf, 1), -1);
	ck_assert_int_eq(evbuffer_add_buffer_reference(buf, other), -1);
	ck_assert_uint_eq(evbuffer_get_length(buf), EV_SSIZE_MAX);
	ck_assert_str_eq(text_of(other), "yz");
}
END_TEST

TEST(moves_keep_extents_and_addresses)
{
	add_extents(buf, "a|b");
	add_extents(other, "c|d");
	unsigned char *c = evbuffer_pullup(other, 1);
	ck_assert_int_eq(evbuffer_add_buffer(buf, other), 0);
	add_extents(other, "y|z");
	ck_assert_int_eq(evbuffer_prepend_buffer(buf, other), 0);
	ck_assert_str_eq(extents_of(buf), "y|z|a|b|c|d");
	ck_assert_uint_eq(evbuffer_get_length(other), 0);
	evbuffer_drain(buf, 4);
	ck_assert_ptr_eq(evbuffer_pullup(buf, 1), c);
}
END_TEST

TEST(remove_buffer_copies_only_the_extent_that_it_splits)
{
	add_extents(buf, "ab|cd|efgh");
	unsigned char *front = evbuffer_pullup(buf, 1);
	ck_assert_int_eq(evbuffer_remove_buffer(buf, other, 5), 5);
	ck_assert_str_eq(extents_of(other), "ab|cde");
	ck_assert_str_eq(extents_of(buf), "fgh");
	ck_assert_ptr_eq(evbuffer_pullup(other, 1), front);
	ck_assert_int_eq(evbuffer_remove_buffer(buf, other, SIZE_MAX), 3);
}
END_TEST

TEST(moving_a_buffer_to_itself_does_nothing)
{
	add_text(buf, "same");
	ck_assert_int_eq(evbuffer_add_buffer(buf, buf), 0);
	ck_assert_int_eq(evbuffer_prepend_buffer(buf, buf), 0);
	ck_assert_int_eq(evbuffer_remove_buffer(buf, buf, 2), 0);
	ck_assert_str_eq(text_of(buf), "same");
}
END_TEST

TEST(pullup_joins_only_what_is_asked)
{
	add_extents(buf, "ab|cd|ef");
	ck_assert_ptr_null(evbuffer_pullup(buf, 0));
	ck_assert_ptr_null(evbuffer_pullup(buf, 7));
	unsigned char *front = evbuffer_pullup(buf, 3);
	ck_assert_str_eq(extents_of(buf), "abc|d|ef");
	front[2] = 'C';
	evbuffer_drain(buf, 1);
	ck_assert_ptr_eq(evbuffer_pullup(buf, 2), front + 1);
	ck_assert_mem_eq(evbuffer_pullup(buf, -1), "bCdef", 5);
}
END_TEST

TEST_OURS(appending_never_moves_bytes_that_were_shown)
{
	struct iovec room;
	add_text(buf, "anchored");
	unsigned char *front = evbuffer_pullup(buf, -1);
	evbuffer_expand(buf, 3000);
	evbuffer_reserve_space(buf, 9000, &room, 1);
	evbuffer_add_printf(buf, "%20000d", 1);
	ck_assert_int_eq(evbuffer_add(buf, front, 8), 0);
	ck_assert_ptr_eq(evbuffer_pullup(buf, 8), front);
}
END_TEST

TEST(a_frozen_front_refuses_all_taking_but_not_looking)
{
	char out[8];
	add_extents(buf, "a|b\n");
	add_text(other, "x");
	ck_assert_int_eq(evbuffer_freeze(buf, 1), 0);
	evbuffer_freeze(buf, 1);
	ck_assert_int_eq(evbuffer_drain(buf, 1), -1);
	ck_assert_int_eq(evbuffer_remove(buf, out, 1), -1);
	ck_assert_int_eq(evbuffer_copyout(buf, out, 1), -1);
	ck_assert_ptr_null(evbuffer_readln(buf, NULL, EVBUFFER_EOL_LF));
	ck_assert_int_eq(evbuffer_prepend(buf, "x", 1), -1);
	ck_assert_int_eq(evbuffer_add_buffer(other, buf), -1);
	ck_assert_int_eq(evbuffer_prepend_buffer(buf, other), -1);
	ck_assert_int_eq(evbuffer_search(buf, "b", 1, NULL).pos, 1);
	ck_assert_mem_eq(evbuffer_pullup(buf, -1), "ab\n", 3);
	add_text(buf, "c");
	ck_assert_int_eq(evbuffer_unfreeze(buf, 1), 0);
	ck_assert_int_eq(evbuffer_remove(buf, out, sizeof out), 4);
}
END_TEST

TEST(a_frozen_end_refuses_all_appending)
{
	struct iovec room;
	add_text(other, "x");
	ck_assert_int_eq(evbuffer_reserve_space(buf, 1, &room, 1), 1);
	evbuffer_freeze(buf, 0);
	room.iov_len = 1;
	ck_assert_int_eq(evbuffer_commit_space(buf, &room, 1), -1);
	ck_assert_int_eq(evbuffer_reserve_space(buf, 1, &room, 1), -1);
	ck_assert_int_eq(evbuffer_add(buf, "x", 1), -1);
	ck_assert_int_eq(evbuffer_add_printf(buf, "x"), -1);
	ck_assert_int_eq(evbuffer_add_reference(buf, "x", 1, note_cleanup, NULL), -1);
	ck_assert_int_eq(evbuffer_add_buffer(buf, other), -1);
	ck_assert_int_eq(evbuffer_expand(buf, 10), 0);
	ck_assert_int_eq(evbuffer_prepend(buf, "front", 5), 0);
	ck_assert_str_eq(text_of(buf), "front");
	ck_assert_str_eq(story(), "");
}
END_TEST

/* An overrun shows as a broken heap, or to a checker. libevent lacks the byte at other lengths. */
TEST_EACH(a_nul_may_be_put_after_a_pullup, 10)
{
	size_t len = (size_t[]){ 2048, 4096, 65536, 300008, 1000008 }[_i / 2];
	for (size_t done = 0, piece = _i % 2 ? len : len / 8; done < len; done += piece) {
		evbuffer_add(other, sample(len) + done, piece);
		evbuffer_add_buffer(buf, other);
	}
	add_text(other, "neighbour");
	evbuffer_pullup(buf, -1)[len] = '\0';
	ck_assert(holds(buf, sample(len), len));
	ck_assert_str_eq(text_of(other), "neighbour");
}
END_TEST

TEST(a_nul_after_joined_bytes_spares_the_rest)
{
	add_text(other, "....body and more");
	evbuffer_drain(other, 4);
	evbuffer_add_reference(buf, "h:", 2, NULL, NULL);
	evbuffer_add_buffer(buf, other);
	evbuffer_pullup(buf, 6)[6] = '\0';
	ck_assert_str_eq(text_of(buf), "h:body and more");
}
END_TEST
