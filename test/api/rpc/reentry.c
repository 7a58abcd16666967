/* Each thing that a program may do, from inside each kind of callback. */
#include "service.h"

#include "support/memory.h"

enum place { CALL_OUT, REQUEST_IN, HANDLER, REPLY_OUT, REPLY_IN, OUTCOME, PLACES };
enum action {
	FREE_POOL,
	FREE_SERVER,
	FREE_HTTP,
	UNREGISTER,
	REMOVE_HOOKS,
	REPLACE_CONNECTION,
	FREE_CONNECTION,
	SET_TIMEOUT,
	CALL_AGAIN,
	ACTIONS,
};

static enum place place;
static enum action action;
static bool acted;
static int calls_made;
static void *hooks[4];
static struct evhttp_connection *removed;

static void
make_call(void)
{
	calls_made++;
	call("hi");
}

static void
act(void)
{
	if (action == FREE_POOL) {
		evrpc_pool_free(pool);
		pool = NULL;
	} else if (action == FREE_SERVER || action == FREE_HTTP) {
		evrpc_free(server);
		server = NULL;
	} else if (action == UNREGISTER) {
		ck_assert_int_eq(EVRPC_UNREGISTER(server, Echo), 0);
	} else if (action == REMOVE_HOOKS) {
		for (int i = 0; i < COUNT(hooks); i++)
			ck_assert(evrpc_remove_hook(i < 2 ? (void *)pool : server,
			                            i % 2 ? EVRPC_OUTPUT : EVRPC_INPUT, hooks[i]));
	} else if (action == REPLACE_CONNECTION || action == FREE_CONNECTION) {
		evrpc_pool_remove_connection(pool, removed = connection);
		evrpc_pool_add_connection(pool, connection = new_connection());
	} else if (action == SET_TIMEOUT) {
		evrpc_pool_set_timeout(pool, 30);
	} else {
		make_call();
	}
	if (action == FREE_CONNECTION) {
		evhttp_connection_free(removed);
		removed = NULL;
	}
	if (action == FREE_HTTP) {
		evhttp_free(http);
		http = evhttp_new(base);
	}
}

static void
pass_through(enum place here)
{
	if (here == place && !acted) {
		acted = true;
		act();
	}
}

static int
on_hook(void *call, struct evhttp_request *request, struct evbuffer *body, void *here)
{
	pass_through(*(enum place *)here);
	return EVRPC_CONTINUE;
}

static void
on_request(EVRPC_STRUCT(Echo) * rpc, void *arg)
{
	pass_through(HANDLER);
	EVTAG_ASSIGN(rpc->reply, text, rpc->request->text_data);
	EVRPC_REQUEST_DONE(rpc);
}

static void
on_outcome(void)
{
	pass_through(OUTCOME);
}

static void
play(void)
{
	static enum place call_out = CALL_OUT, request_in = REQUEST_IN, reply_out = REPLY_OUT,
			  reply_in = REPLY_IN;
	evrpc_pool_free(pool);
	pool = evrpc_pool_new(base); /* With a base, it has a deadline. */
	connection = new_connection();
	evrpc_pool_add_connection(pool, connection);
	EVRPC_UNREGISTER(server, Echo);
	EVRPC_REGISTER(server, Echo, words, words, on_request, NULL);
	hooks[0] = evrpc_add_hook(pool, EVRPC_INPUT, on_hook, &reply_in);
	hooks[1] = evrpc_add_hook(pool, EVRPC_OUTPUT, on_hook, &call_out);
	hooks[2] = evrpc_add_hook(server, EVRPC_INPUT, on_hook, &request_in);
	hooks[3] = evrpc_add_hook(server, EVRPC_OUTPUT, on_hook, &reply_out);
	after_each_call = on_outcome;
	evrpc_pool_set_timeout(pool, 10); /* Only that ends a call whose connection is freed. */
	for (int i = 0; i < 3 && pool != NULL; i++)
		make_call();

	RUN_UNTIL(acted && (pool == NULL || calls_ended >= calls_made));
	run_for_ms(100);
	ck_assert_int_eq(calls_ended, pool != NULL ? calls_made : place == OUTCOME);
	if (action >= REMOVE_HOOKS && action != FREE_CONNECTION)
		ck_assert_str_eq(story(),
		                 calls_made == 3 ? "ok:hi ok:hi ok:hi" : "ok:hi ok:hi ok:hi ok:hi");
	if (removed != NULL)
		evhttp_connection_free(removed);
}

TEST_OURS_EACH(each_call_ends_once_and_nothing_leaks, (PLACES * ACTIONS))
{
	place = _i / ACTIONS;
	action = _i % ACTIONS;
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	watch_memory();
	base_set_up();
	base_tear_down();
	long before = live_blocks();
#endif
	fake_time_start();
	service_set_up();
	play();
	service_tear_down();
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	ck_assert_int_eq(live_blocks(), before);
#endif
}
