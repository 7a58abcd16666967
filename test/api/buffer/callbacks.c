/* Callbacks, at once and deferred. */
#include "buffers.h"

static void
set_up(void)
{
	base_set_up();
	buffers_set_up();
}

static void
tear_down(void)
{
	buffers_tear_down();
	if (base != NULL)
		base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static struct evbuffer_cb_entry *victim;

static void
remove_victim(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *unused)
{
	note("remove");
	if (victim != NULL)
		evbuffer_remove_cb_entry(buffer, victim);
	victim = NULL;
}

static void
free_buffer(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *variable)
{
	struct evbuffer **doomed = variable;
	note("free");
	evbuffer_free(*doomed);
	*doomed = NULL;
}

static void
drain_additions(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *unused)
{
	evbuffer_drain(buffer, info->n_added);
}

static void
note_lengths(struct evbuffer *buffer, size_t old_len, size_t new_len, void *unused)
{
	note("%zu>%zu", old_len, new_len);
}

TEST(callbacks_run_newest_first_for_real_changes_only)
{
	evbuffer_add_cb(buf, note_change, "old");
	evbuffer_add_cb(buf, note_change, "new");
	add_text(buf, "abc");
	ck_assert_str_eq(story(), "new:0+3-0 old:0+3-0");
	add_text(buf, "");
	evbuffer_drain(buf, 0);
	evbuffer_expand(buf, 5000);
	evbuffer_pullup(buf, -1);
	evbuffer_free(buf);
	buf = NULL;
	ck_assert_str_eq(story(), "");
}
END_TEST

TEST(moves_tell_both_buffers)
{
	add_text(buf, "abcd");
	evbuffer_add_cb(buf, note_change, "buf");
	evbuffer_add_cb(other, note_change, "other");
	evbuffer_remove_buffer(buf, other, 1);
	ck_assert_str_eq(story(), "other:0+1-0 buf:4+0-1");
	evbuffer_add_buffer(other, buf);
	ck_assert_str_eq(story(), "buf:3+0-3 other:1+3-0");
	evbuffer_prepend_buffer(buf, other);
	ck_assert_str_eq(story(), "other:4+0-4 buf:0+4-0");
}
END_TEST

TEST(each_vector_is_a_change_and_so_are_a_line_and_its_ending)
{
	struct iovec parts[] = { { "ab", 2 }, { "\r\n", 2 } };
	evbuffer_add_cb(buf, note_change, "cb");
	ck_assert_uint_eq(evbuffer_add_iovec(buf, parts, 2), 4);
	free(evbuffer_readln(buf, NULL, EVBUFFER_EOL_CRLF));
	ck_assert_str_eq(story(), "cb:0+2-0 cb:2+2-0 cb:4+0-2 cb:2+0-2");
}
END_TEST

static void
drain_all(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *unused)
{
	evbuffer_drain(buffer, SIZE_MAX);
}

TEST(a_callback_may_empty_the_buffer_in_the_middle_of_a_call)
{
	struct iovec parts[] = { { "ab", 2 }, { (char *)sample(5000), 5000 } };
	add_text(buf, "line\r\nmore");
	evbuffer_add_cb(buf, drain_all, NULL);
	char *line = evbuffer_readln(buf, NULL, EVBUFFER_EOL_CRLF);
	ck_assert_str_eq(line, "line");
	free(line);
	ck_assert_uint_eq(evbuffer_add_iovec(buf, parts, 2), 5002);
	ck_assert_uint_eq(evbuffer_get_length(buf), 0);
}
END_TEST

TEST(a_change_made_in_a_callback_nests)
{
	evbuffer_add_cb(buf, note_change, "cb");
	evbuffer_add_cb(buf, drain_additions, NULL);
	add_text(buf, "abc");
	ck_assert_str_eq(story(), "cb:3+0-3 cb:0+3-0");
}
END_TEST

TEST(a_disabled_callback_misses_changes)
{
	struct evbuffer_cb_entry *entry = evbuffer_add_cb(buf, note_change, "cb");
	ck_assert_int_eq(evbuffer_cb_clear_flags(buf, entry, EVBUFFER_CB_ENABLED), 0);
	add_text(buf, "ab");
	ck_assert_int_eq(evbuffer_cb_set_flags(buf, entry, EVBUFFER_CB_ENABLED), 0);
	add_text(buf, "c");
	ck_assert_str_eq(story(), "cb:2+1-0");
}
END_TEST

TEST(removal_needs_both_function_and_argument)
{
	char name[] = "cb";
	ck_assert_int_eq(evbuffer_remove_cb(buf, note_change, name), -1);
	evbuffer_add_cb(buf, note_change, name);
	ck_assert_int_eq(evbuffer_remove_cb(buf, note_change, NULL), -1);
	ck_assert_int_eq(evbuffer_remove_cb(buf, drain_additions, name), -1);
	ck_assert_int_eq(evbuffer_remove_cb(buf, note_change, name), 0);
	add_text(buf, "a");
	ck_assert_str_eq(story(), "");
}
END_TEST

TEST(a_callback_may_remove_itself)
{
	evbuffer_add_cb(buf, note_change, "cb");
	victim = evbuffer_add_cb(buf, remove_victim, NULL);
	add_text(buf, "a");
	add_text(buf, "b");
	ck_assert_str_eq(story(), "remove cb:0+1-0 cb:1+1-0");
}
END_TEST

TEST_OURS(a_callback_may_remove_the_next_one_due)
{
	evbuffer_add_cb(buf, note_change, "last");
	victim = evbuffer_add_cb(buf, note_change, "victim");
	evbuffer_add_cb(buf, remove_victim, NULL);
	add_text(buf, "a");
	ck_assert_str_eq(story(), "remove last:0+1-0");
}
END_TEST

TEST_OURS(a_callback_may_free_its_buffer)
{
	evbuffer_add_cb(buf, note_change, "never");
	evbuffer_add_cb(buf, free_buffer, &buf);
	ck_assert_int_eq(evbuffer_add_reference(buf, "a", 1, note_cleanup, NULL), 0);
	ck_assert_str_eq(story(), "free clean:a");
}
END_TEST

TEST_OURS_EACH(a_callback_may_free_either_buffer_of_a_move, 4)
{
	add_text(buf, "ab");
	evbuffer_add_cb(_i & 1 ? buf : other, free_buffer, _i & 2 ? &buf : &other);
	ck_assert_int_eq(evbuffer_add_buffer(other, buf), 0);
	ck_assert_str_eq(story(), "free");
}
END_TEST

TEST(setcb_replaces_all_callbacks)
{
	evbuffer_add_cb(buf, note_change, "replaced");
	evbuffer_setcb(buf, note_lengths, NULL);
	add_text(buf, "abc");
	evbuffer_drain(buf, 1);
	evbuffer_setcb(buf, NULL, NULL);
	evbuffer_drain(buf, 1);
	ck_assert_str_eq(story(), "0>3 3>2");
}
END_TEST

TEST(deferred_changes_add_up_to_one_call)
{
	ck_assert_int_eq(evbuffer_defer_callbacks(buf, base), 0);
	evbuffer_add_cb(buf, note_change, "cb");
	add_text(buf, "0123456789");
	evbuffer_drain(buf, 10);
	add_text(buf, "abc");
	ck_assert_str_eq(story(), "");
	event_base_dispatch(base);
	add_text(buf, "d");
	event_base_dispatch(base);
	ck_assert_str_eq(story(), "cb:0+13-10 cb:3+1-0");
}
END_TEST

static void
note_event(evutil_socket_t fd, short what, void *name)
{
	note("%s", (char *)name);
}

TEST(deferred_calls_have_the_default_priority)
{
	event_base_priority_init(base, 3);
	struct event *urgent = event_new(base, -1, 0, note_event, "urgent");
	struct event *idle = event_new(base, -1, 0, note_event, "idle");
	event_priority_set(urgent, 0);
	event_priority_set(idle, 2);
	evbuffer_defer_callbacks(buf, base);
	evbuffer_add_cb(buf, note_change, "cb");
	event_active(idle, 0, 0);
	add_text(buf, "a");
	event_active(urgent, 0, 0);
	event_base_dispatch(base);
	ck_assert_str_eq(story(), "urgent cb:0+1-0 idle");
	event_free(urgent);
	event_free(idle);
}
END_TEST

TEST(a_queued_call_outlives_free)
{
	evbuffer_defer_callbacks(buf, base);
	evbuffer_add_cb(buf, note_change, "cb");
	evbuffer_add_reference(buf, "a", 1, note_cleanup, NULL);
	evbuffer_free(buf);
	buf = NULL;
	ck_assert_str_eq(story(), "");
	event_base_dispatch(base);
	ck_assert_str_eq(story(), "cb:0+1-0 clean:a");
}
END_TEST

TEST_OURS(freeing_the_base_releases_a_buffer_with_a_queued_call)
{
	evbuffer_defer_callbacks(buf, base);
	evbuffer_add_cb(buf, note_change, "never");
	evbuffer_add_reference(buf, "a", 1, note_cleanup, NULL);
	evbuffer_free(buf);
	buf = NULL;
	event_base_free(base);
	base = NULL;
	ck_assert_str_eq(story(), "clean:a");
}
END_TEST

TEST_OURS(deferring_again_while_a_call_is_queued_loses_nothing)
{
	evbuffer_defer_callbacks(buf, base);
	evbuffer_add_cb(buf, note_change, "cb");
	add_text(buf, "a");
	evbuffer_defer_callbacks(buf, base);
	add_text(buf, "b");
	event_base_dispatch(base);
	ck_assert_str_eq(story(), "cb:0+2-0");
}
END_TEST

TEST_OURS(deferring_needs_a_base)
{
	ck_assert_int_eq(evbuffer_defer_callbacks(buf, NULL), -1);
}
END_TEST
