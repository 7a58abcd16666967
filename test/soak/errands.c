/* Each errand posts to the server by a new name, which the server's own name service resolves. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/http.h>

#include "soak.h"

enum { PAUSE_MS = 50, BODY_LEN = 3000 };

static struct evdns_server_port *name_service;
static struct evdns_base *resolver;
static struct evhttp_connection *connection;
static struct event *timer;
static long started, finished;
static bool stopping;

static void
answer_with_loopback(struct evdns_server_request *request, void *unused)
{
	const struct evdns_server_question *question = request->questions[0];
	uint32_t loopback = htonl(INADDR_LOOPBACK);
	if (question->type == EVDNS_TYPE_A)
		REQUIRE(evdns_server_request_add_a_reply(request, question->name, 1, &loopback,
		                                         1) == 0);
	REQUIRE(evdns_server_request_respond(request, DNS_ERR_NONE) >= 0);
}

static void
check_reply(struct evhttp_request *req, void *sent)
{
	REQUIRE(req != NULL && evhttp_request_get_response_code(req) == HTTP_OK);
	struct evbuffer *body = evhttp_request_get_input_buffer(req);
	REQUIRE(evbuffer_get_length(body) == BODY_LEN);
	REQUIRE(memcmp(evbuffer_pullup(body, -1), sent, BODY_LEN) == 0);
	finished++;
	REQUIRE(event_add(timer, MS(PAUSE_MS)) == 0);
}

static void
next_errand(evutil_socket_t fd, short what, void *unused)
{
	if (connection != NULL)
		evhttp_connection_free(connection);
	connection = NULL;
	if (stopping)
		return;

	char name[40];
	snprintf(name, sizeof name, "host%ld.soak.test", ++started);
	connection = evhttp_connection_base_new(base, resolver, name,
	                                        ntohs(plan.doors[HTTP][PATIENT].address.sin_port));
	const unsigned char *body = random_bytes(BODY_LEN);
	struct evhttp_request *req = evhttp_request_new(check_reply, (void *)body);
	REQUIRE(connection != NULL && req != NULL);
	struct evkeyvalq *headers = evhttp_request_get_output_headers(req);
	REQUIRE(evhttp_add_header(headers, "Host", name) == 0);
	REQUIRE(evhttp_add_header(headers, "Tag", name) == 0);
	REQUIRE(evbuffer_add(evhttp_request_get_output_buffer(req), body, BODY_LEN) == 0);
	REQUIRE(evhttp_make_request(connection, req, EVHTTP_REQ_POST,
	                            started % 2 ? "/whole" : "/chunked") == 0);
}

void
errands_start(void)
{
	struct sockaddr_in address;
	name_service = evdns_add_server_port_with_base(base, bind_loopback(SOCK_DGRAM, &address), 0,
	                                               answer_with_loopback, NULL);
	resolver = evdns_base_new(base, 0);
	timer = evtimer_new(base, next_errand, NULL);
	REQUIRE(name_service != NULL && resolver != NULL && timer != NULL);
	REQUIRE(evdns_base_nameserver_sockaddr_add(resolver, (struct sockaddr *)&address,
	                                           sizeof address, 0) == 0);
	event_active(timer, EV_TIMEOUT, 0);
}

void
errands_stop(void)
{
	stopping = true;
}

bool
errands_are_done(void)
{
	return connection == NULL;
}

void
errands_free(void)
{
	REQUIRE(finished > 0 && finished == started);
	printf("server: %ld lookups, each followed by a request\n", finished);
	event_free(timer);
	evdns_base_free(resolver, 0);
	evdns_close_server_port(name_service);
}
