#include "service.h"

#include <event2/buffer.h>

#include <string.h>

#include "example.h"
#include "support/faults.h"
#include "support/memory.h"
#include "support/sockets.h"

EVRPC_HEADER(Mirror, record, record)
EVRPC_GENERATE(Mirror, record, record)

/* Each item of it needs an allocation. */
static ev_uint8_t large[20000];
static int outcome;

static void
fill(struct record *record)
{
	struct node *node;
	EVTAG_ASSIGN(record, id, 1);
	EVTAG_ASSIGN(record, name, "");
	EVTAG_ASSIGN_WITH_LEN(record, blob, large, sizeof large);
	EVTAG_GET(record, tree, &node);
	EVTAG_ASSIGN(node, value, 1);
}

static void
assert_whole(struct record *record)
{
	ck_assert(record->blob_length == sizeof large && EVTAG_HAS(record, tree));
	ck_assert(memcmp(record->blob_data, large, sizeof large) == 0);
}

static void
mirror(EVRPC_STRUCT(Mirror) * rpc, void *arg)
{
	assert_whole(rpc->request);
	fill(rpc->reply);
	EVRPC_REQUEST_DONE(rpc);
}

static void
keep_outcome(struct evrpc_status *status, struct record *request, struct record *reply, void *arg)
{
	outcome = status->error;
	if (outcome == EVRPC_STATUS_ERR_NONE)
		assert_whole(reply);
}

static bool
call_mirror(int port)
{
	connection = evhttp_connection_base_new(base, NULL, "127.0.0.1", port);
	if (connection == NULL)
		return false;
	evrpc_pool_add_connection(pool, connection);
	if (strstr(logged(), "evrpc_pool_add_connection") != NULL) {
		evhttp_connection_free(connection);
		return false;
	}
	struct record *request = record_new(), *reply = record_new();
	fill(request);
	outcome = -1;
	EVRPC_MAKE_REQUEST(Mirror, pool, request, reply, keep_outcome, NULL);
	while (outcome == -1) /* RUN_UNTIL allocates. */
		event_base_loop(base, EVLOOP_ONCE);
	record_free(request);
	record_free(reply);
	return outcome == EVRPC_STATUS_ERR_NONE;
}

static int
let_pass(void *call, struct evhttp_request *request, struct evbuffer *body, void *arg)
{
	return EVRPC_CONTINUE;
}

static bool
serve_and_call(void)
{
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	if (bound == NULL || EVRPC_REGISTER(server, Mirror, record, record, mirror, NULL) != 0)
		return false;
	if (evrpc_add_hook(server, EVRPC_INPUT, let_pass, NULL) == NULL ||
	    evrpc_add_hook(pool, EVRPC_OUTPUT, let_pass, NULL) == NULL)
		return false;
	struct sockaddr_in address = { 0 };
	socklen_t size = sizeof address;
	getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &size);
	evrpc_pool_set_timeout(pool, 10);
	return call_mirror(ntohs(address.sin_port));
}

static bool
whole_call(void)
{
	base = event_base_new();
	if (base == NULL)
		return false;
	http = evhttp_new(base);
	server = http ? evrpc_init(http) : NULL;
	pool = evrpc_pool_new(base);
	bool finished = server != NULL && pool != NULL && serve_and_call();
	if (pool != NULL)
		evrpc_pool_free(pool);
	if (server != NULL)
		evrpc_free(server);
	if (http != NULL)
		evhttp_free(http);
	event_base_free(base);
	return finished;
}

TEST_OURS(failed_system_call_fails_the_call_and_never_alters_a_message)
{
	for (size_t i = 0; i < sizeof large; i++)
		large[i] = (ev_uint8_t)(i * 7 + i / 256);
	fake_time_start();
	fail_each_system_call(whole_call);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT

TEST_OURS(refused_allocation_fails_the_call_and_never_alters_a_message)
{
	watch_memory();
	refuse_each_allocation(whole_call);
}

static void
marshal_tagged(struct evbuffer *out, const struct record *record)
{
	evtag_marshal_record(out, 1, record);
}

TEST_OURS_EACH(message_is_marshalled_whole_or_not_at_all, 2)
{
	watch_memory();
	void (*marshal)(struct evbuffer *, const struct record *) =
		_i ? marshal_tagged : record_marshal;
	struct record *record = new_example();
	fill(record);
	size_t whole = 0;
	for (long nth = 0; nth < 2 || allocation_was_refused(); nth++) {
		struct evbuffer *out = evbuffer_new();
		refuse_allocation(nth);
		marshal(out, record);
		size_t len = evbuffer_get_length(out);
		whole = nth == 0 ? len : whole;
		ck_assert(whole > sizeof large && (len == whole || len == 0));
		evbuffer_free(out);
	}
	refuse_allocation(0);
	record_free(record);
}

#endif
