#include "service.h"

#include <event2/buffer.h>

#include <stdlib.h>
#include <string.h>

TEST_FIXTURE(service_set_up, service_tear_down)

static void
note_response(struct evhttp_request *response, void *arg)
{
	note("%d %s", evhttp_request_get_response_code(response),
	     evhttp_find_header(evhttp_request_get_input_headers(response), "Content-Type"));
	calls_ended++;
}

static const char *
answer_to(enum evhttp_cmd_type method, const char *path, const char *body)
{
	struct evhttp_connection *own = new_connection();
	struct evhttp_request *request = evhttp_request_new(note_response, NULL);
	evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
	evhttp_make_request(own, request, method, path);
	const char *answer = story_after(calls_ended + 1);
	evhttp_connection_free(own);
	return answer;
}

#define GOOD_BODY "\1\2hi"

TEST(call_is_a_post_of_the_encoded_request)
{
	ck_assert_str_eq(answer_to(EVHTTP_REQ_POST, "/.rpc.Echo", GOOD_BODY),
	                 "serve:hi 200 application/octet-stream");
}

TEST(anything_else_gets_503)
{
	ck_assert_str_eq(answer_to(EVHTTP_REQ_PUT, "/.rpc.Echo", GOOD_BODY), "503 text/html");
	ck_assert_str_eq(answer_to(EVHTTP_REQ_POST, "/.rpc.Echo", ""), "503 text/html");
	ck_assert_str_eq(answer_to(EVHTTP_REQ_POST, "/.rpc.Echo", "junk"), "503 text/html");
}

static void
finish_at_once(struct evrpc_req_generic *rpc, void *arg)
{
	struct words *request = evrpc_get_request(rpc);
	note("%s:%s", (char *)arg, request->text_data);
	ck_assert_int_eq(node_complete(evrpc_get_reply(rpc)), -1);
	evrpc_request_done(rpc);
}

TEST(incomplete_reply_gets_503)
{
	EVRPC_REGISTER(server, Lazy, words, node, finish_at_once, "lazy");
	ck_assert_str_eq(answer_to(EVHTTP_REQ_POST, "/.rpc.Lazy", GOOD_BODY),
	                 "lazy:hi 503 text/html");
}

TEST(handler_may_answer_later)
{
	call("hold");
	RUN_UNTIL(held != NULL);
	ck_assert_str_eq(evhttp_request_get_uri(EVRPC_REQUEST_HTTP(held)), "/.rpc.Echo");
	EVRPC_REQUEST_DONE(held);
	held = NULL;
	ck_assert_str_eq(story_after(1), "serve:hold ok:hold");
}

TEST(struct_filled_in_by_the_program_can_be_registered)
{
	call("hold");
	RUN_UNTIL(held != NULL);
	struct evrpc *copy = malloc(sizeof *copy);
	*copy = *held->rpc;
	copy->uri = strdup("Again");
	copy->base = server;
	ck_assert_int_eq(evrpc_register_rpc(server, copy, held->rpc->cb, NULL), 0);
	ck_assert_str_eq(answer_to(EVHTTP_REQ_POST, "/.rpc.Again", GOOD_BODY),
	                 "serve:hold serve:hi 200 application/octet-stream");
}

TEST(unregistered_procedure_is_not_found)
{
	ck_assert_int_eq(EVRPC_UNREGISTER(server, Echo), 0);
	ck_assert_int_eq(EVRPC_UNREGISTER(server, Echo), -1);
	call("a");
	ck_assert_str_eq(story_after(1), "bad(404)");
}

TEST(name_registered_twice_keeps_its_first_handler)
{
	ck_assert_int_eq(EVRPC_REGISTER(server, Echo, words, node, finish_at_once, ""), 0);
	call("a");
	ck_assert_str_eq(story_after(1), "serve:a ok:a");
	if (on_reference()) /* It would abort in evrpc_free. */
		server = NULL;
}

TEST_OURS_EACH(held_call_outlives_its_procedure_and_its_server, 2)
{
	call("hold");
	RUN_UNTIL(held != NULL);
	EVRPC_UNREGISTER(server, Echo);
	if (_i == 1) {
		evrpc_free(server);
		server = NULL;
	}
	EVRPC_REQUEST_DONE(held);
	held = NULL;
	ck_assert_str_eq(story_after(1), _i == 1 ? "serve:hold bad(503)" : "serve:hold ok:hold");
}
