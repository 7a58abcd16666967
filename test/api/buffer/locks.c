/* Buffers that threads share. */
#include <pthread.h>

#include <event2/thread.h>

#include "buffers.h"

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

TEST(locking_needs_threads_to_be_set_up)
{
	ck_assert_int_eq(evbuffer_enable_locking(buf, NULL), -1);
	evbuffer_lock(buf);
	add_text(buf, "unlocked");
	evbuffer_unlock(buf);
}
END_TEST

#ifndef EVENT__DISABLE_THREAD_SUPPORT

enum { ROUNDS = 10000, RECORD = 8 };

static void
lock_both_buffers(void)
{
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	ck_assert_int_eq(evbuffer_enable_locking(buf, NULL), 0);
	ck_assert_int_eq(evbuffer_enable_locking(other, NULL), 0);
}

/* Runs `body` on two threads, of which one is given `buf` and one `other`. */
static void
race(void *(*body)(void *))
{
	pthread_t thread;
	ck_assert_int_eq(pthread_create(&thread, NULL, body, buf), 0);
	body(other);
	pthread_join(thread, NULL);
}

TEST(a_buffer_takes_only_one_lock)
{
	lock_both_buffers();
	ck_assert_int_eq(evbuffer_enable_locking(buf, NULL), -1);
}
END_TEST

static void *
add_records_in_halves(void *tag)
{
	const char *half = tag == buf ? "aaaa" : "bbbb";
	for (int i = 0; i < ROUNDS; i++) {
		evbuffer_lock(buf);
		evbuffer_add(buf, half, RECORD / 2);
		evbuffer_add_printf(buf, "%s", half);
		evbuffer_unlock(buf);
	}
	return NULL;
}

TEST(holding_the_lock_makes_several_calls_one)
{
	char record[RECORD];
	int whole = 0;
	lock_both_buffers();
	race(add_records_in_halves);
	while (evbuffer_remove(buf, record, RECORD) == RECORD)
		whole += record[0] == record[RECORD - 1];
	ck_assert_int_eq(whole, 2 * ROUNDS);
}
END_TEST

static void *
move_to_the_opposite(void *from)
{
	struct evbuffer *to = from == buf ? other : buf;
	for (int i = 0; i < ROUNDS; i++) {
		evbuffer_add(from, "x", 1);
		evbuffer_remove_buffer(from, to, 3);
		if (i % 16 == 0)
			(i % 32 ? evbuffer_add_buffer : evbuffer_prepend_buffer)(to, from);
	}
	return NULL;
}

TEST(opposite_moves_neither_deadlock_nor_lose_bytes)
{
	lock_both_buffers();
	race(move_to_the_opposite);
	ck_assert_uint_eq(evbuffer_get_length(buf) + evbuffer_get_length(other), 2 * ROUNDS);
}
END_TEST

static _Atomic int cleanups;

static void
count_cleanup(const void *data, size_t len, void *unused)
{
	cleanups++;
}

static void *
drain_bytewise(void *buffer)
{
	for (char byte; evbuffer_remove(buffer, &byte, 1) == 1;)
		continue;
	return NULL;
}

TEST_OURS(sharers_on_different_threads_need_no_lock)
{
	for (int i = 0; i < ROUNDS; i++) {
		evbuffer_add_reference(buf, "r", 1, count_cleanup, NULL);
		evbuffer_add(buf, "o", 1);
	}
	evbuffer_add_buffer_reference(other, buf);
	race(drain_bytewise);
	ck_assert_int_eq(cleanups, ROUNDS);
}
END_TEST

static void *
new_depth(unsigned type)
{
	return calloc(1, sizeof(int));
}

static void
free_depth(void *depth, unsigned type)
{
	free(depth);
}

static int
go_deeper(unsigned mode, void *depth)
{
	++*(int *)depth;
	return 0;
}

static int
come_back(unsigned mode, void *depth)
{
	--*(int *)depth;
	return 0;
}

static void
note_whether_held(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *depth)
{
	note(*(int *)depth > 0 ? "held" : "free");
}

TEST(a_supplied_lock_is_held_for_callbacks_and_stays_the_callers)
{
	int depth = 0;
	evthread_set_lock_callbacks(&(struct evthread_lock_callbacks){
		EVTHREAD_LOCK_API_VERSION, EVTHREAD_LOCKTYPE_RECURSIVE, new_depth, free_depth,
		go_deeper, come_back });
	ck_assert_int_eq(evbuffer_enable_locking(buf, &depth), 0);
	evbuffer_add_cb(buf, note_whether_held, &depth);
	add_text(buf, "a");
	evbuffer_free(buf);
	buf = NULL;
	ck_assert_str_eq(story(), "held");
	ck_assert_int_eq(depth, 0);
}
END_TEST

#endif
