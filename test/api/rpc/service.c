#include "service.h"

#include <netinet/in.h>
#include <string.h>

#include "support/sockets.h"

EVRPC_GENERATE(Echo, words, words)

struct evhttp *http;
struct evrpc_base *server;
struct evrpc_pool *pool;
struct evhttp_connection *connection;
int calls_ended;
EVRPC_STRUCT(Echo) * held;
void (*after_each_call)(void);

static struct sockaddr_in address;
static struct words *messages[32];
static int message_count;

static void
echo(EVRPC_STRUCT(Echo) * rpc, void *arg)
{
	const char *text = rpc->request->text_data;
	note("serve:%s", text);
	EVTAG_ASSIGN(rpc->reply, text, text);
	if (strcmp(text, "hold") == 0)
		held = rpc;
	else
		EVRPC_REQUEST_DONE(rpc);
}

struct evhttp_connection *
new_connection(void)
{
	return evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port));
}

void
service_set_up(void)
{
	base_set_up();
	http = evhttp_new(base);
	ck_assert_int_eq(evhttp_accept_socket(http, loopback_socket(SOCK_STREAM, &address)), 0);
	server = evrpc_init(http);
	ck_assert_int_eq(EVRPC_REGISTER(server, Echo, words, words, echo, NULL), 0);
	pool = evrpc_pool_new(NULL);
	connection = new_connection();
	evrpc_pool_add_connection(pool, connection);
}

void
service_tear_down(void)
{
	if (held != NULL)
		EVRPC_REQUEST_DONE(held);
	if (pool != NULL)
		evrpc_pool_free(pool);
	if (server != NULL)
		evrpc_free(server);
	evhttp_free(http);
	while (message_count > 0)
		words_free(messages[--message_count]);
	base_tear_down();
}

struct words *
new_words(const char *text)
{
	ck_assert_int_lt(message_count, COUNT(messages));
	struct words *words = messages[message_count++] = words_new();
	if (text != NULL)
		EVTAG_ASSIGN(words, text, text);
	return words;
}

void
note_outcome(struct evrpc_status *status, struct words *request, struct words *reply, void *arg)
{
	static const char *const names[] = { "ok", "timeout", "bad", "unstarted", "aborted" };
	if (EVTAG_HAS(reply, text))
		note("%s:%s", names[status->error], reply->text_data);
	else if (status->http_req != NULL)
		note("%s(%d)", names[status->error],
		     evhttp_request_get_response_code(status->http_req));
	else
		note("%s", names[status->error]);
	calls_ended++;
	if (after_each_call != NULL)
		after_each_call();
}

void
call(const char *text)
{
	EVRPC_MAKE_REQUEST(Echo, pool, new_words(text), new_words(NULL), note_outcome, NULL);
}

const char *
story_after(int count)
{
	RUN_UNTIL(calls_ended >= count);
	return story();
}
