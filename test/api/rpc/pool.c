#include "service.h"

#include <event2/buffer.h>
#include <eventail.h>

#include <unistd.h>

#include "support/sockets.h"

TEST_FIXTURE(service_set_up, service_tear_down)

static void
drop_connection(void)
{
	evrpc_pool_remove_connection(pool, connection);
	evhttp_connection_free(connection);
}

static void
free_pool(void)
{
	evrpc_pool_free(pool);
	pool = NULL;
}

TEST(calls_take_turns_on_one_connection)
{
	call("a");
	call("b");
	call("c");
	ck_assert_str_eq(story_after(3), "serve:a ok:a serve:b ok:b serve:c ok:c");
}

TEST(call_takes_the_first_idle_connection)
{
	evrpc_pool_add_connection(pool, new_connection());
	call("hold");
	RUN_UNTIL(held != NULL);
	call("b");
	ck_assert_str_eq(story_after(1), "serve:hold serve:b ok:b");
}

static void
note_untyped(struct evrpc_status *status, void *request, void *reply, void *arg)
{
	note("%s", (char *)arg);
	note_outcome(status, request, reply, NULL);
}

TEST(prepared_call_can_change_pool_and_callback)
{
	struct evrpc_request_wrapper *prepared = EVRPC_MAKE_CTX(
		Echo, words, words, NULL, new_words("a"), new_words(NULL), note_outcome, NULL);
	evrpc_request_set_pool(prepared, pool);
	ck_assert_ptr_eq(evrpc_request_get_pool(prepared), pool);
	evrpc_request_set_cb(prepared, note_untyped, "changed");
	ck_assert_int_eq(evrpc_make_request(prepared), 0);
	ck_assert_str_eq(story_after(1), "serve:a changed ok:a");
}

static void
let_a_call_time_out(void)
{
	fake_time_start();
	call("hold");
	call("b");
	RUN_UNTIL(held != NULL);
	fake_time_advance_us(100000000);
	ck_assert_str_eq(story_after(2), "serve:hold timeout serve:b ok:b");
}

TEST(call_times_out_and_the_next_one_starts)
{
	evrpc_pool_set_timeout(pool, 99);
	let_a_call_time_out();
}

/* libevent aborts when both the pool and the connection have a base. */
TEST_OURS(deadline_holds_whatever_the_connections_timeout)
{
	free_pool();
	pool = evrpc_pool_new(base);
	connection = new_connection();
	evrpc_pool_add_connection(pool, connection);
	evrpc_pool_set_timeout(pool, 99);
	evhttp_connection_set_timeout(connection, 1000);
	let_a_call_time_out();
}

TEST(pool_with_no_base_has_no_deadline)
{
	evrpc_pool_set_timeout(pool, 99);
	evhttp_connection_set_timeout(connection, 1000);
	fake_time_start();
	call("hold");
	RUN_UNTIL(held != NULL);
	fake_time_advance_us(100000000);
	run_one_turn();
	ck_assert_str_eq(story(), "serve:hold");
}

static void
replace_connection(int pools_timeout, int own_timeout)
{
	drop_connection();
	evrpc_pool_set_timeout(pool, pools_timeout);
	connection = new_connection();
	if (own_timeout > 0)
		evhttp_connection_set_timeout(connection, own_timeout);
	evrpc_pool_add_connection(pool, connection);
}

TEST(added_connection_keeps_a_timeout_of_its_own)
{
	replace_connection(1000, 99);
	let_a_call_time_out();
}

TEST(added_connection_with_no_timeout_takes_the_pools)
{
	replace_connection(1000, 0);
	fake_time_start();
	call("hold");
	RUN_UNTIL(held != NULL);
	fake_time_advance_us(100000000);
	run_one_turn();
	ck_assert_str_eq(story(), "serve:hold");
}

TEST_OURS(timeout_is_a_connections_own_until_the_default_is_restored)
{
	ck_assert_int_eq(eventail_http_has_own_timeout(connection), 0);
	evhttp_connection_set_timeout(connection, 50);
	ck_assert_int_eq(eventail_http_has_own_timeout(connection), 1);
	evhttp_connection_set_timeout(connection, -1);
	ck_assert_int_eq(eventail_http_has_own_timeout(connection), 0);
}

static void
answer_by_hand(struct evhttp_request *request, void *body)
{
	evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s", (char *)body + 1);
	evhttp_send_reply(request, *(char *)body == '+' ? HTTP_OK : HTTP_INTERNAL, NULL, NULL);
}

TEST(reply_that_does_not_decode_is_cleared)
{
	EVRPC_UNREGISTER(server, Echo);
	evhttp_set_gencb(http, answer_by_hand, "+\1\2hijunk");
	call("a");
	ck_assert_str_eq(story_after(1), "bad(200)");
}

static void
answer_202(struct evhttp_request *request, void *unused)
{
	evbuffer_add(evhttp_request_get_output_buffer(request), "\1\2hi", 4);
	evhttp_send_reply(request, 202, NULL, NULL);
}

TEST(any_2xx_status_is_a_success)
{
	EVRPC_UNREGISTER(server, Echo);
	evhttp_set_gencb(http, answer_202, NULL);
	call("a");
	ck_assert_str_eq(story_after(1), "ok:hi");
}

TEST_OURS(error_status_is_a_failure_even_if_the_body_decodes)
{
	EVRPC_UNREGISTER(server, Echo);
	evhttp_set_gencb(http, answer_by_hand, "-\1\2hi");
	call("a");
	ck_assert_str_eq(story_after(1), "bad(500)");
}

TEST_OURS(refused_connection_is_a_failure_even_if_all_fields_are_optional)
{
	struct sockaddr_in deaf;
	int fd = refusing_socket(&deaf);
	drop_connection();
	evrpc_pool_add_connection(
		pool, evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(deaf.sin_port)));
	call("a");
	call("b");
	ck_assert_str_eq(story_after(2), "bad(0) bad(0)");
	close(fd);
}

TEST_OURS(call_waits_for_a_connection_which_may_share_the_pools_base)
{
	free_pool();
	pool = evrpc_pool_new(base);
	call("a");
	evrpc_pool_add_connection(pool, new_connection());
	ck_assert_str_eq(story_after(1), "serve:a ok:a");
}

TEST(call_goes_on_after_its_connection_is_removed)
{
	call("a");
	evrpc_pool_remove_connection(pool, connection);
	ck_assert_str_eq(story_after(1), "serve:a ok:a");
	evhttp_connection_free(connection);
}

TEST_OURS(freeing_the_pool_drops_calls_silently)
{
	evrpc_pool_set_timeout(pool, 100);
	call("hold");
	call("b");
	RUN_UNTIL(held != NULL);
	free_pool();
	ck_assert_str_eq(story(), "serve:hold");
}

TEST_OURS(pool_releases_a_call_whose_connection_was_freed)
{
	call("a");
	drop_connection();
	free_pool();
	ck_assert_str_eq(story(), "");
}

TEST_OURS(callback_may_free_the_pool)
{
	after_each_call = free_pool;
	call("a");
	call("b");
	ck_assert_str_eq(story_after(1), "serve:a ok:a");
}
