/* Replies from other threads, on connections that are BEV_OPT_THREADSAFE. */
#include <event2/thread.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "scene.h"

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED

#define GET_AND_CLOSE "GET / HTTP/1.1\r\nConnection: close\r\n\r\n"

enum { ROUNDS = 30 };
enum kind { LOCKED, DEFERRED, UNLOCKED, FILTERED, KINDS };

static enum kind kind;
static void (*job)(struct evhttp_request *req);
static pthread_t worker, loop_thread;
static atomic_bool job_is_done;
static int completions;

/* A worker dawdles whenever it has let go of its last lock, so that the loop gets ahead of it. */

static _Thread_local int locks_held;

static void *
new_mutex(unsigned type)
{
	pthread_mutex_t *mutex = malloc(sizeof(pthread_mutex_t));
	pthread_mutexattr_t recursive;
	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(mutex, &recursive);
	return mutex;
}

static void
free_mutex(void *mutex, unsigned type)
{
	pthread_mutex_destroy(mutex);
	free(mutex);
}

static int
lock_mutex(unsigned mode, void *mutex)
{
	int err = mode & EVTHREAD_TRY ? pthread_mutex_trylock(mutex) : pthread_mutex_lock(mutex);
	locks_held += err == 0;
	return err;
}

static int
unlock_and_dawdle(unsigned mode, void *mutex)
{
	int err = pthread_mutex_unlock(mutex);
	if (--locks_held == 0 && !pthread_equal(pthread_self(), loop_thread))
		usleep(200);
	return err;
}

static void *
new_condition(unsigned type)
{
	pthread_cond_t *condition = malloc(sizeof(pthread_cond_t));
	pthread_cond_init(condition, NULL);
	return condition;
}

static int
wake_all(void *condition, int all)
{
	return pthread_cond_broadcast(condition);
}

static int
await(void *condition, void *mutex, const struct timeval *timeout)
{
	return pthread_cond_wait(condition, mutex);
}

static unsigned long
this_thread(void)
{
	return (unsigned long)pthread_self();
}

static struct bufferevent *
new_transport(struct event_base *on, void *unused)
{
	int options = BEV_OPT_THREADSAFE | BEV_OPT_CLOSE_ON_FREE;
	if (kind == DEFERRED || kind == UNLOCKED)
		options |= BEV_OPT_DEFER_CALLBACKS;
	if (kind == UNLOCKED)
		options |= BEV_OPT_UNLOCK_CALLBACKS;
	struct bufferevent *bev = bufferevent_socket_new(on, -1, options);
	return kind == FILTERED ? bufferevent_filter_new(bev, NULL, NULL, options, NULL, NULL)
	                        : bev;
}

static void *
work(void *req)
{
	job(req);
	job_is_done = true;
	return NULL;
}

static void
start_worker(struct evhttp_request *req)
{
	job_is_done = false;
	ck_assert_int_eq(pthread_create(&worker, NULL, work, req), 0);
}

static void
join_worker(void)
{
	RUN_UNTIL(job_is_done);
	pthread_join(worker, NULL);
}

static void
count_completion(struct evhttp_request *req, void *unused)
{
	ck_assert(pthread_equal(pthread_self(), loop_thread));
	completions++;
}

static void
delegate(struct evhttp_request *req, void *unused)
{
	evhttp_request_set_on_complete_cb(req, count_completion, NULL);
	start_worker(req);
}

static void
set_up(void)
{
	loop_thread = pthread_self();
	evthread_set_lock_callbacks(&(struct evthread_lock_callbacks){
		EVTHREAD_LOCK_API_VERSION, EVTHREAD_LOCKTYPE_RECURSIVE, new_mutex, free_mutex,
		lock_mutex, unlock_and_dawdle });
	evthread_set_condition_callbacks(&(struct evthread_condition_callbacks){
		EVTHREAD_CONDITION_API_VERSION, new_condition, free, wake_all, await });
	evthread_set_id_callback(this_thread);
	server_set_up();
	evhttp_set_bevcb(http, new_transport, NULL);
	evhttp_set_gencb(http, delegate, NULL);
}

TEST_FIXTURE(set_up, scene_tear_down)

static void
exchange(int fd, const char *request, const char *reply)
{
	int before = completions;
	send_text(fd, request);
	EXPECT(fd, reply);
	join_worker();
	RUN_UNTIL(completions == before + 1);
}

/* libevent can cope once the handler has returned. */
TEST(a_worker_may_reply_to_a_held_request)
{
	job = reply_ok;
	evhttp_set_gencb(http, hold, NULL);
	int fd = ask("");
	for (int i = 0; i < ROUNDS; i++) {
		held = NULL;
		send_text(fd, GET);
		RUN_UNTIL(held != NULL);
		start_worker(held);
		EXPECT(fd, OK);
		join_worker();
		EXPECT_STORY("complete");
	}
}
END_TEST

TEST_OURS_EACH(a_worker_may_reply_at_any_moment, KINDS)
{
	kind = _i;
	job = reply_ok;
	int fd = ask("");
	for (int i = 0; i < ROUNDS; i++)
		exchange(fd, GET, OK);
	exchange(fd, GET_AND_CLOSE,
	         "HTTP/1.1 200 OK\r\nDate: D\r\nContent-Length: 2\r\nConnection: "
	         "close\r\n\r\nok" CLOSED);
}
END_TEST

static void
stream(struct evhttp_request *req)
{
	evhttp_send_reply_start(req, HTTP_OK, NULL);
	send_piece(req, "o");
	send_piece(req, "k");
	evhttp_send_reply_end(req);
}

TEST_OURS_EACH(a_worker_may_stream_and_the_loop_completes_the_reply, KINDS)
{
	kind = _i;
	job = stream;
	int fd = ask("");
	for (int i = 0; i < ROUNDS; i++) {
		exchange(fd, GET, STREAM_HEAD "1\r\no\r\n1\r\nk\r\n0\r\n\r\n");
		int closing = ask("");
		exchange(closing, "GET / HTTP/1.0\r\n\r\n", "HTTP/1.0 200 OK\r\n\r\nok" CLOSED);
		close(closing);
	}
}
END_TEST

static void
stream_until_alone(struct evhttp_request *req)
{
	evhttp_send_reply_start(req, HTTP_OK, NULL);
	while (evhttp_request_get_connection(req) != NULL)
		send_piece(req, "tick");
	send_piece(req, "late");
	evhttp_send_reply_end(req);
}

TEST_OURS_EACH(the_client_may_leave_while_a_worker_streams, KINDS)
{
	kind = _i;
	job = stream_until_alone;
	for (int i = 0; i < ROUNDS; i++) {
		int fd = ask(GET);
		hear(fd, "tick");
		i % 2 ? reset(fd) : (void)close(fd);
		join_worker();
	}
	ck_assert_int_eq(evhttp_get_connection_count(http), 0);
	ck_assert_int_eq(completions, 0);
}
END_TEST

TEST_OURS_EACH(the_server_may_be_freed_while_a_worker_has_a_request_that_is_owned, KINDS)
{
	kind = _i;
	job = stream_until_alone;
	int fd = ask_and_hold(GET);
	evhttp_request_own(held);
	start_worker(held);
	hear(fd, "tick");
	evhttp_free(http);
	http = NULL;
	join_worker();
	EXPECT_STORY("close");
}
END_TEST

static void
forbid(struct evhttp_request *req)
{
	evhttp_send_error(req, HTTP_FORBIDDEN, NULL);
}

static int
delegate_head(struct evhttp_request *req, void *unused)
{
	start_worker(req);
	return 0;
}

static int
ask_for_head(struct evhttp_request *req, void *unused)
{
	evhttp_request_set_header_cb(req, delegate_head);
	return 0;
}

TEST_OURS_EACH(a_worker_may_refuse_an_upload_that_is_under_way, KINDS)
{
	kind = _i;
	job = forbid;
	evhttp_set_newreqcb(http, ask_for_head, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		int fd = ask("POST / HTTP/1.1\r\nContent-Length: 99999\r\n\r\n");
		send_all(fd, "body", 4);
		EXPECT_REFUSAL(fd, 403);
		join_worker();
		close(fd);
	}
}
END_TEST

static void
wait_for_worker(struct evhttp_request *req, void *unused)
{
	start_worker(req);
	pthread_join(worker, NULL);
}

TEST(a_handler_that_runs_unlocked_may_wait_for_its_worker)
{
	kind = UNLOCKED;
	job = reply_ok;
	evhttp_set_gencb(http, wait_for_worker, NULL);
	EXPECT(ask(GET GET), OK OK);
}
END_TEST

#endif
