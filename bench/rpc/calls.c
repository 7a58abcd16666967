/* Tagged items, generated messages, and calls with both ends in the measured process. */
#include "harness/event_base.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/rpc_struct.h>
#include <event2/tag.h>

#include <netinet/in.h>
#include <stdlib.h>

#include "order.gen.h"

enum { ROUNDS = 100 };

static struct evbuffer *wire;
static struct order *order;

static long
code_items(void *unused)
{
	for (uint32_t i = 0; i < ROUNDS; i++) {
		evtag_marshal_int(wire, 1, i * i * i);
		evtag_marshal_string(wire, 200, "a string of ordinary length");
	}
	for (uint32_t i = 0, number; i < ROUNDS; i++) {
		char *text;
		bench_check(evtag_unmarshal_int(wire, 1, &number) > 0 && number == i * i * i);
		bench_check(evtag_unmarshal_string(wire, 200, &text) == 0);
		free(text);
	}
	return 2 * ROUNDS;
}

static void
run_items(const struct bench_workload *workload)
{
	wire = evbuffer_new();
	bench_measure(code_items, NULL);
}

static void
make_order(int lines, size_t attachment_size)
{
	order = order_new();
	EVTAG_ASSIGN(order, number, 20240131000123);
	EVTAG_ASSIGN(order, customer, "Example Trading Company");
	for (int i = 0; i < lines; i++) {
		struct line *line = EVTAG_ARRAY_ADD(order, lines);
		EVTAG_ASSIGN(line, product, "hex bolt, M8 x 40");
		EVTAG_ASSIGN(line, quantity, bench_random(1000));
		EVTAG_ASSIGN(line, price, bench_random(1000000));
	}
	if (attachment_size > 0) {
		ev_uint8_t *attachment = bench_alloc(attachment_size, 1);
		EVTAG_ASSIGN_WITH_LEN(order, attachment, attachment, attachment_size);
		free(attachment);
	}
}

static long
code_messages(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		struct order *copy = order_new();
		order_marshal(wire, order);
		bench_check(order_unmarshal(copy, wire) == 0);
		order_free(copy);
	}
	return ROUNDS;
}

static void
run_messages(const struct bench_workload *workload)
{
	wire = evbuffer_new();
	make_order(workload->size, 0);
	bench_measure(code_messages, NULL);
}

EVRPC_HEADER(Place, order, receipt)
EVRPC_GENERATE(Place, order, receipt)

static struct event_base *base;
static struct evrpc_pool *pool;
static int calls_left;

static void
take_order(EVRPC_STRUCT(Place) * call, void *unused)
{
	EVTAG_ASSIGN(call->reply, lines, EVTAG_ARRAY_LEN(call->request, lines));
	EVRPC_REQUEST_DONE(call);
}

static void
take_receipt(struct evrpc_status *status, struct order *sent, struct receipt *receipt, void *unused)
{
	bench_check(status->error == EVRPC_STATUS_ERR_NONE);
	bench_check((int)receipt->lines_data == EVTAG_ARRAY_LEN(sent, lines));
	receipt_free(receipt);
	if (--calls_left == 0)
		event_base_loopbreak(base);
}

static long
make_calls(void *count)
{
	calls_left = *(int *)count;
	for (int i = 0; i < *(int *)count; i++)
		EVRPC_MAKE_REQUEST(Place, pool, order, receipt_new(), take_receipt, NULL);
	event_base_dispatch(base);
	return *(int *)count;
}

/* `size` is the number of connections, and `variant` the bytes attached to each order. */
static void
run_calls(const struct bench_workload *workload)
{
	base = bench_new_base(NULL);
	struct evhttp *http = evhttp_new(base);
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	struct sockaddr_in address = { 0 };
	socklen_t size = sizeof address;
	bench_check(bound != NULL && getsockname(evhttp_bound_socket_get_fd(bound),
	                                         (struct sockaddr *)&address, &size) == 0);
	EVRPC_REGISTER(evrpc_init(http), Place, order, receipt, take_order, NULL);

	pool = evrpc_pool_new(NULL);
	for (long i = 0; i < workload->size; i++)
		evrpc_pool_add_connection(pool,
		                          evhttp_connection_base_new(base, NULL, "127.0.0.1",
		                                                     ntohs(address.sin_port)));
	make_order(3, workload->variant);
	int count = 4 * workload->size;
	bench_measure(make_calls, &count);
}

BENCH_WORKLOADS({ "http/rpc-items", run_items }, { "http/rpc-message", run_messages, 3 },
                { "http/rpc-message-long", run_messages, 300 }, { "http/rpc-call-1", run_calls, 1 },
                { "http/rpc-call-50", run_calls, 50 },
                { "http/rpc-call-256k", run_calls, 1, 256 * 1024 })
