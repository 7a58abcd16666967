#include "service.h"

#include <event2/buffer.h>

#include <string.h>

TEST_FIXTURE(service_set_up, service_tear_down)

static void *paused;

/* The first letter of `name` gives the result. */
static int
hook(void *rpc, struct evhttp_request *request, struct evbuffer *body, void *name)
{
	note("%s", (char *)name);
	if (*(char *)name == 'p')
		paused = rpc;
	return *(char *)name == 'p'   ? EVRPC_PAUSE
	       : *(char *)name == 't' ? EVRPC_TERMINATE
	                              : EVRPC_CONTINUE;
}

/* The four places, in the order that a call meets them. */
static void *
owner_at(int place)
{
	return place == 1 || place == 2 ? (void *)server : pool;
}

static enum EVRPC_HOOK_TYPE
type_at(int place)
{
	return place % 2 ? EVRPC_INPUT : EVRPC_OUTPUT;
}

static void *
add_at(int place, char *name)
{
	return evrpc_add_hook(owner_at(place), type_at(place), hook, name);
}

TEST(hooks_run_in_the_order_added_until_removed)
{
	add_at(3, "e");
	add_at(2, "d");
	add_at(1, "c");
	add_at(0, "a");
	void *removed = add_at(0, "removed");
	add_at(0, "b");
	ck_assert_int_eq(evrpc_remove_hook(pool, EVRPC_INPUT, removed), 0);
	ck_assert_int_eq(evrpc_remove_hook(pool, EVRPC_OUTPUT, removed), 1);
	call("x");
	ck_assert_str_eq(story_after(1), "a b c serve:x d e ok:x");
}

static int
advance_last_byte(void *rpc, struct evhttp_request *request, struct evbuffer *body, void *arg)
{
	evbuffer_pullup(body, -1)[evbuffer_get_length(body) - 1]++;
	return EVRPC_CONTINUE;
}

TEST(hooks_may_change_the_body)
{
	for (int place = 0; place < 4; place++)
		evrpc_add_hook(owner_at(place), type_at(place), advance_last_byte, NULL);
	call("0");
	ck_assert_str_eq(story_after(1), "serve:2 ok:4");
}

static const char *const terminated[] = { "t unstarted", "t bad(503)", "serve:x t bad(503)",
	                                  "serve:x t aborted(200)" };

TEST_EACH(hook_may_terminate_the_call, 4)
{
	add_at(_i, "t");
	add_at(_i, "later");
	call("x");
	ck_assert_str_eq(story_after(1), terminated[_i]);
}

TEST_EACH(resumed_call_skips_the_later_hooks, 4)
{
	add_at(_i, "p");
	add_at(_i, "later");
	call("x");
	RUN_UNTIL(paused != NULL);
	run_one_turn();
	ck_assert_str_eq(story(), _i < 2 ? "p" : "serve:x p");
	ck_assert_int_eq(evrpc_resume_request(owner_at(_i), paused, EVRPC_CONTINUE), 0);
	ck_assert_int_eq(evrpc_resume_request(owner_at(_i), paused, EVRPC_CONTINUE), -1);
	ck_assert_str_eq(story_after(1), _i < 2 ? "serve:x ok:x" : "ok:x");
}

TEST_EACH(paused_call_may_be_terminated, 4)
{
	add_at(_i, "p");
	call("x");
	RUN_UNTIL(paused != NULL);
	story();
	evrpc_resume_request(owner_at(_i), paused, EVRPC_TERMINATE);
	ck_assert_str_eq(story_after(1), strstr(terminated[_i], "t ") + 2);
}

TEST(paused_calls_resume_in_any_order_and_once_each)
{
	void *calls[12];
	add_at(0, "p");
	for (size_t i = 0; i < COUNT(calls); i++) {
		call("x");
		calls[i] = paused;
	}
	for (size_t i = 0; i < COUNT(calls); i++) {
		void *chosen = calls[i * 5 % COUNT(calls)];
		ck_assert_int_eq(evrpc_resume_request(pool, chosen, EVRPC_TERMINATE), 0);
		ck_assert_int_eq(evrpc_resume_request(pool, chosen, EVRPC_TERMINATE), -1);
		ck_assert_int_eq(calls_ended, i + 1);
	}
}

TEST(paused_call_lets_another_use_its_connection)
{
	void *pausing = add_at(0, "p");
	call("a");
	evrpc_remove_hook(pool, EVRPC_OUTPUT, pausing);
	call("b");
	evrpc_resume_request(pool, paused, EVRPC_CONTINUE);
	ck_assert_str_eq(story_after(2), "p serve:b ok:b serve:a ok:a");
}

static int
keep_meta(void *rpc, struct evhttp_request *request, struct evbuffer *body, void *arg)
{
	char text[] = "first";
	ck_assert_int_eq(evrpc_hook_add_meta(rpc, "key", text, sizeof text), 0);
	if (!on_reference())
		ck_assert_int_eq(evrpc_hook_add_meta(rpc, "too large", text, SIZE_MAX), 1);
	strcpy(text, "other");
	evrpc_hook_add_meta(rpc, "key", text, sizeof text);
	return EVRPC_CONTINUE;
}

static int
note_meta(void *rpc, struct evhttp_request *request, struct evbuffer *body, void *arg)
{
	void *data;
	size_t size;
	ck_assert_int_eq(evrpc_hook_find_meta(rpc, "absent", &data, &size), -1);
	ck_assert_int_eq(evrpc_hook_find_meta(rpc, "key", &data, &size), 0);
	ck_assert_ptr_eq(evrpc_hook_get_connection(rpc),
	                 arg ? arg : evhttp_request_get_connection(request));
	note("%s/%zu", (char *)data, size);
	return EVRPC_CONTINUE;
}

TEST(metadata_and_connection_last_for_the_whole_call)
{
	evrpc_add_hook(pool, EVRPC_OUTPUT, keep_meta, NULL);
	evrpc_add_hook(server, EVRPC_INPUT, keep_meta, NULL);
	evrpc_add_hook(server, EVRPC_OUTPUT, note_meta, NULL);
	evrpc_add_hook(pool, EVRPC_INPUT, note_meta, connection);
	call("x");
	ck_assert_str_eq(story_after(1), "serve:x first/6 first/6 ok:x");
}

TEST_OURS(call_that_never_starts_does_not_hold_up_the_rest)
{
	call("a");
	call("b");
	call("c");
	add_at(0, "t");
	ck_assert_str_eq(story_after(3), "serve:a ok:a t unstarted t unstarted");
}

static int
remove_self(void *rpc, struct evhttp_request *request, struct evbuffer *body, void *handle)
{
	note("removed:%d", evrpc_remove_hook(pool, EVRPC_OUTPUT, *(void **)handle));
	return EVRPC_CONTINUE;
}

TEST_OURS(hook_may_remove_itself)
{
	static void *handle;
	handle = evrpc_add_hook(pool, EVRPC_OUTPUT, remove_self, &handle);
	add_at(0, "next");
	call("a");
	call("b");
	ck_assert_str_eq(story_after(2), "removed:1 next serve:a ok:a next serve:b ok:b");
}

static void
free_owner_at(int place)
{
	if (owner_at(place) == pool) {
		evrpc_pool_free(pool);
		pool = NULL;
	} else {
		evrpc_free(server);
		server = NULL;
	}
}

static int
free_owner(void *rpc, struct evhttp_request *request, struct evbuffer *body, void *place)
{
	free_owner_at(*(int *)place);
	return EVRPC_PAUSE;
}

TEST_OURS_EACH(owner_may_be_freed_in_a_hook_or_during_a_pause, 8)
{
	int place = _i % 4;
	if (_i < 4)
		evrpc_add_hook(owner_at(place), type_at(place), free_owner, &place);
	else
		add_at(place, "p");
	call("x");
	RUN_UNTIL(paused != NULL || owner_at(place) == NULL);
	if (paused != NULL)
		free_owner_at(place);
	if (pool != NULL)
		ck_assert_ptr_nonnull(strstr(story_after(1), "bad(503)"));
	else
		ck_assert_int_eq(calls_ended, 0);
}
