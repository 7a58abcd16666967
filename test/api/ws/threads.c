#include <event2/thread.h>

#include <pthread.h>
#include <string.h>

#include "scene.h"

TEST_OURS(a_threadsafe_session_is_refused_without_locks)
{
	scene_set_up();
	session_options = BEV_OPT_THREADSAFE;
	ck_assert_ptr_nonnull(strstr(ask((struct bytes)BYTES(HANDSHAKE "\r\n")), " 500 "));
	ck_assert_ptr_nonnull(strstr(logged(), "BEV_OPT_THREADSAFE"));
	scene_tear_down();
}

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED

enum { THREADS = 3, MESSAGES = 200 };

static void
start(bool filtered)
{
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	scene_set_up();
	session_options = BEV_OPT_THREADSAFE;
	if (filtered)
		evhttp_set_bevcb(http, new_filter, NULL);
	open_session();
}

static void *
send_numbers(void *name)
{
	for (int i = 0; i < MESSAGES; i++)
		evws_send_binary(session, (char[]){ *(char *)name, (char)i }, 2);
	return NULL;
}

TEST_OURS_EACH(messages_from_several_threads_arrive_whole_and_in_order, 2)
{
	static char names[THREADS] = { 0, 1, 2 };
	pthread_t threads[THREADS];
	unsigned char next[THREADS] = { 0 }, frame[4];
	start(_i);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, send_numbers, &names[i]);
	for (int i = 0; i < THREADS * MESSAGES; i++) {
		ck_assert(receive((char *)frame, 4) == 4 && memcmp(frame, "\x82\x02", 2) == 0 &&
		          frame[2] < THREADS && frame[3] == next[frame[2]]++);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	scene_tear_down();
}

static struct evws_connection *shared_session;
static pthread_mutex_t session_mutex = PTHREAD_MUTEX_INITIALIZER;

static void
withdraw_session(void)
{
	pthread_mutex_lock(&session_mutex);
	shared_session = NULL;
	pthread_mutex_unlock(&session_mutex);
}

static void *
send_while_shared(void *unused)
{
	for (int i = 0; i < 5000; i++) {
		pthread_mutex_lock(&session_mutex);
		if (shared_session != NULL)
			evws_send_text(shared_session, "hi");
		pthread_mutex_unlock(&session_mutex);
	}
	return NULL;
}

TEST_OURS(a_timeout_closes_between_the_messages_of_another_thread)
{
	pthread_t thread;
	char frame[4];
	after_close = withdraw_session;
	start(false);
	shared_session = session;
	bufferevent_set_timeouts(evws_connection_get_bufferevent(session), MS(2), NULL);
	pthread_create(&thread, NULL, send_while_shared, NULL);
	while (receive(frame, 4) == 4 && memcmp(frame, "\x81\x02hi", 4) == 0)
		continue;
	ck_assert_mem_eq(frame, "\x88\x02\x03\xe9", 4);
	expect_end();
	pthread_join(thread, NULL);
	scene_tear_down();
}

static void *
send_and_close(void *unused)
{
	evws_send_text(session, "bye");
	evws_close(session, WS_CR_NORMAL);
	return NULL;
}

static void
wait_for_a_thread(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, send_and_close, NULL);
	pthread_join(thread, NULL);
}

TEST_OURS(callbacks_may_wait_for_a_thread_that_sends)
{
	after_message = after_close = wait_for_a_thread;
	start(false);
	SEND("\x81\x81" NO_MASK "x");
	EXPECT("\x81\x01x\x81\x03"
	       "bye\x88\x02\x03\xe8");
	expect_end();
	ck_assert_str_eq(story(), "text:x closed");
	scene_tear_down();
}

#endif
