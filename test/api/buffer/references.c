/* The program's memory, and bytes shared between buffers. */
#include "buffers.h"

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

static void
refer(struct evbuffer *to, const char *text)
{
	ck_assert_int_eq(evbuffer_add_reference(to, text, strlen(text), note_cleanup, NULL), 0);
}

TEST(referenced_memory_is_neither_copied_nor_written)
{
	char memory[] = "abcdef";
	evbuffer_add_reference(buf, memory, 4, NULL, NULL);
	ck_assert_ptr_eq(evbuffer_pullup(buf, -1), memory);
	evbuffer_drain(buf, 2);
	evbuffer_prepend(buf, "<", 1);
	add_text(buf, ">");
	ck_assert_mem_eq(evbuffer_pullup(buf, -1), "<cd>", 4);
	ck_assert_str_eq(memory, "abcdef");
}
END_TEST

TEST(cleanups_run_in_order_with_the_last_byte_and_before_callbacks)
{
	refer(buf, "one");
	refer(buf, "two");
	evbuffer_add_buffer(other, buf);
	evbuffer_add_cb(other, note_change, "cb");
	evbuffer_drain(other, 2);
	evbuffer_drain(other, 4);
	ck_assert_str_eq(story(), "cb:6+0-2 clean:one clean:two cb:4+0-4");
}
END_TEST

TEST(a_pullup_cleans_up_what_it_copied_whole)
{
	refer(buf, "one");
	refer(buf, "two");
	ck_assert_mem_eq(evbuffer_pullup(buf, 4), "onet", 4);
	ck_assert_str_eq(story(), "clean:one");
}
END_TEST

TEST(an_empty_reference_is_cleaned_up_later)
{
	ck_assert_int_eq(evbuffer_add_reference(buf, NULL, 0, note_cleanup, NULL), 0);
	ck_assert_str_eq(story(), "");
	evbuffer_free(buf);
	buf = NULL;
	ck_assert_str_eq(story(), "clean:");
}
END_TEST

TEST_OURS(a_reference_with_an_offset_is_cleaned_up_from_its_base)
{
	ck_assert_int_eq(
		evbuffer_add_reference_with_offset(buf, "abcdef", 2, 3, note_cleanup, NULL), 0);
	ck_assert_int_eq(evbuffer_add_reference_with_offset(buf, "a", SIZE_MAX, 2, NULL, NULL), -1);
	ck_assert_str_eq(text_of(buf), "cde");
	evbuffer_drain(buf, 3);
	ck_assert_str_eq(story(), "clean:abcde");
}
END_TEST

static void
add_more(const void *data, size_t len, void *buffer)
{
	add_text(buffer, "more");
}

static void
free_buf(const void *data, size_t len, void *unused)
{
	evbuffer_free(buf);
	buf = NULL;
}

TEST_OURS(a_cleanup_may_change_or_free_the_buffer)
{
	evbuffer_add_reference(buf, "a", 1, add_more, buf);
	evbuffer_drain(buf, 1);
	ck_assert_str_eq(text_of(buf), "more");
	evbuffer_add_reference(buf, "b", 1, free_buf, NULL);
	refer(buf, "left");
	ck_assert_int_eq(evbuffer_drain(buf, 5), 0);
	ck_assert_str_eq(story(), "clean:left");

	evbuffer_add_reference(other, "c", 1, add_more, other);
	refer(other, "last");
	evbuffer_free(other);
	other = NULL;
	ck_assert_str_eq(story(), "clean:last");
}
END_TEST

TEST(shared_bytes_last_until_the_last_holder_lets_go)
{
	add_text(buf, "own ");
	refer(buf, "ref");
	ck_assert_int_eq(evbuffer_add_buffer_reference(other, buf), 0);
	ck_assert_ptr_eq(evbuffer_pullup(other, 1), evbuffer_pullup(buf, 1));
	ck_assert_str_eq(text_of(buf), "own ref");
	evbuffer_free(buf);
	buf = NULL;
	ck_assert_str_eq(text_of(other), "own ref");
	ck_assert_str_eq(story(), "");
	evbuffer_drain(other, 7);
	ck_assert_str_eq(story(), "clean:ref");
}
END_TEST

TEST(sharing_is_refused_with_itself_and_at_second_hand)
{
	ck_assert_int_eq(evbuffer_add_buffer_reference(other, buf), 0);
	add_text(buf, "ab");
	ck_assert_int_eq(evbuffer_add_buffer_reference(buf, buf), -1);
	evbuffer_add_buffer_reference(other, buf);
	ck_assert_int_eq(evbuffer_add_buffer_reference(buf, other), -1);
	ck_assert_str_eq(text_of(buf), "ab");
}
END_TEST

TEST(neither_sharer_writes_over_the_other)
{
	add_text(buf, "shared");
	evbuffer_add_buffer_reference(other, buf);
	add_text(buf, " by one");
	add_text(other, " BY TWO");
	evbuffer_pullup(buf, -1);
	evbuffer_drain(buf, 3);
	evbuffer_prepend(buf, "bo", 2);
	ck_assert_mem_eq(evbuffer_pullup(buf, -1), "bored by one", 12);
	ck_assert_mem_eq(evbuffer_pullup(other, -1), "shared BY TWO", 13);
	ck_assert_str_eq(text_of(buf), "bored by one");
}
END_TEST
