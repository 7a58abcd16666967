/* Our client against our server, with every callback doing whatever the headers allow. */
#include <eventail.h>

#include "scene.h"
#include "support/memory.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

enum { SLOTS = 6, STEPS = 1500, BODY = 9000 };

/* A request that the program is responsible for. */
static struct slot {
	struct evhttp_request *req;
	size_t body;
	bool streaming;
} asked[SLOTS], served[SLOTS];

static uint64_t seed;
static int successes, depth;
static bool ending;

static void act(void);

static bool
chance(uint32_t one_in)
{
	return random_below(&seed, one_in) == 0;
}

static void
maybe_act(void)
{
	if (!ending && depth < 3 && chance(6))
		act();
}

/* The client's side */

static void
count_piece(struct evhttp_request *req, void *arg)
{
	((struct slot *)arg)->body += evbuffer_get_length(req->input_buffer);
	if (chance(8))
		eventail_http_pause_body(req);
	maybe_act();
}

static int
judge_header(struct evhttp_request *req, void *arg)
{
	maybe_act();
	return chance(30) ? -1 : 0;
}

static void
take_outcome(struct evhttp_request *req, void *arg)
{
	struct slot *slot = arg;
	if (req != NULL && req->response_code == HTTP_OK) {
		if (slot->body + evbuffer_get_length(req->input_buffer) != BODY)
			ck_abort_msg("a response was altered");
		successes++;
	}
	if (req != NULL)
		maybe_act();
}

static void
any_close(struct evhttp_connection *evcon, void *unused)
{
	maybe_act();
}

/* Requests are owned, so a slot's is valid until it is freed here. */
static void
act_as_client(struct slot *slot)
{
	struct evhttp_request *req = slot->req;
	if (req != NULL && req->evcon != NULL && !chance(40)) {
		eventail_http_resume_body(req);
	} else if (req != NULL) {
		slot->req = NULL;
		evhttp_request_free(req);
	} else if (depth == 1) {
		*slot = (struct slot){ .req = req = evhttp_request_new(take_outcome, slot) };
		evhttp_request_own(req);
		evhttp_request_set_header_cb(req, judge_header);
		evhttp_request_set_chunked_cb(req, chance(2) ? count_piece : NULL);
		add_filler(req->output_buffer, chance(2) ? 0 : 70000);
		if (chance(5))
			evhttp_add_header(req->output_headers, "Connection", "close");
		if (chance(5))
			evhttp_add_header(req->output_headers, "Expect", "100-continue");
		evhttp_make_request(conn, req, EVHTTP_REQ_POST, "/");
	}
}

static void
replace_connection(void)
{
	struct evhttp_connection *old = conn;
	conn = evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port));
	evhttp_connection_set_closecb(conn, any_close, NULL);
	if (old != NULL)
		evhttp_connection_free(old);
}

/* The server's side */

static void
act_as_server(struct slot *slot)
{
	struct evhttp_request *req = slot->req;
	if (req == NULL)
		return;
	if (!slot->streaming && chance(2)) {
		slot->streaming = true;
		add_filler(req->output_buffer, BODY);
		evhttp_send_reply_start(req, HTTP_OK, NULL);
		return;
	}

	slot->req = NULL;
	if (chance(20)) {
		evhttp_request_free(req);
	} else if (chance(20)) {
		evhttp_send_error(req, HTTP_INTERNAL, NULL);
	} else if (slot->streaming) {
		evhttp_send_reply_end(req);
	} else {
		add_filler(req->output_buffer, BODY);
		evhttp_send_reply(req, HTTP_OK, NULL, NULL);
	}
}

static void
server_event(struct evhttp_request *req, void *unused)
{
	maybe_act();
}

static void
keep(struct evhttp_request *req, void *unused)
{
	struct slot *slot = &served[random_below(&seed, SLOTS)];
	if (slot->req != NULL) {
		evhttp_send_error(req, HTTP_SERVUNAVAIL, NULL);
		return;
	}
	*slot = (struct slot){ .req = req };
	evhttp_request_set_on_complete_cb(req, server_event, NULL);
	evhttp_connection_set_closecb(req->evcon, any_close, NULL);
	if (chance(2))
		eventail_http_set_gone_cb(req, server_event, NULL);
	if (chance(2))
		act_as_server(slot);
}

static void
act(void)
{
	depth++;
	if (conn == NULL || chance(100))
		replace_connection();
	else if (chance(2))
		act_as_client(&asked[random_below(&seed, SLOTS)]);
	else
		act_as_server(&served[random_below(&seed, SLOTS)]);
	depth--;
}

static void
play(void)
{
	server_set_up();
	evhttp_set_gencb(http, keep, NULL);
	for (int step = 0; step < STEPS; step++) {
		act();
		event_base_loop(base, EVLOOP_NONBLOCK | EVLOOP_ONCE);
	}
	ending = true;
	for (int i = 0; i < SLOTS; i++) {
		if (asked[i].req != NULL)
			evhttp_request_free(asked[i].req);
		if (served[i].req != NULL)
			evhttp_request_free(served[i].req);
	}
	scene_tear_down();
}

TEST_OURS_EACH(any_mix_of_calls_alters_nothing_and_leaks_nothing, 8)
{
	watch_memory();
	base_set_up();
	base_tear_down();
	long lasting = live_blocks();
	seed = _i;
	play();
	ck_assert_int_eq(live_blocks(), lasting);
	ck_assert_int_gt(successes, 5);
}
END_TEST
#endif
