/* Whole exchanges, with one allocation or system call failing. */
#include <event2/dns.h>
#include <eventail.h>
#include <signal.h>
#include <sys/socket.h>

#include "scene.h"
#include "secure.h"
#include "support/faults.h"
#include "support/memory.h"

static const struct errand {
	const char *target, *key, *value;
	char minor;
	int code;
	const char *answer;
} errands[] = {
	{ "/%61", "Expect", "100-continue", 1, 200, "body" },
	{ "//b", "Note", "chunks", 1, 200, "body" },
	{ "/c", "Note", "no handler", 1, 404, "</html>" },
	{ "//b", "Note", "until the close", 0, 200, "body" },
	{ "/a", "Expect", "a refusal", 1, 417, "</HTML>" },
};

static enum transport transport;
static struct evdns_base *dns;
static int outcomes, successes;

static void
reply_in_kind(struct evhttp_request *req, void *streams)
{
	EXPECT_TEXT(text_of(req->input_buffer), "body");
	EXPECT_TEXT(evhttp_find_header(req->input_headers, "Host"), "v:1");
	if (streams == NULL) {
		evhttp_send_reply(req, 200, NULL, req->input_buffer);
		return;
	}
	evhttp_send_reply_start(req, 200, NULL);
	evhttp_send_reply_chunk(req, req->input_buffer);
	evhttp_send_reply_end(req);
}

static void
check_response(struct evhttp_request *req, void *arg)
{
	const struct errand *errand = arg;
	outcomes++;
	if (req == NULL || req->response_code == 0 || req->response_code == HTTP_SERVUNAVAIL)
		return;
	const char *body = text_of(req->input_buffer);
	if (req->response_code != errand->code || strstr(body, errand->answer) == NULL ||
	    (errand->minor > 0 && evhttp_find_header(req->input_headers, "Date") == NULL))
		ck_abort_msg("%s got %d [%s]", errand->value, req->response_code, body);
	successes++;
}

static bool
post(const struct errand *errand)
{
	struct evhttp_request *req = evhttp_request_new(check_response, (void *)errand);
	if (req == NULL)
		return false;
	req->major = 1;
	req->minor = errand->minor;
	if (evhttp_add_header(req->output_headers, "Host", "v:1") ||
	    evhttp_add_header(req->output_headers, errand->key, errand->value) ||
	    evbuffer_add(req->output_buffer, "body", 4)) {
		evhttp_request_free(req);
		return false;
	}
	return evhttp_make_request(conn, req, EVHTTP_REQ_POST, errand->target) == 0;
}

static bool
build_server(void)
{
	struct evhttp *vhost = (http = evhttp_new(base)) ? evhttp_new(base) : NULL;
	if (vhost == NULL)
		return false;
	if (evhttp_add_virtual_host(http, "v", vhost) != 0) {
		evhttp_free(vhost);
		return false;
	}
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	return bound && !evhttp_add_server_alias(vhost, "w") &&
	       !evhttp_set_cb(vhost, "/a", reply_in_kind, NULL) &&
	       !evhttp_set_cb(vhost, "//b", reply_in_kind, "streams") &&
	       !getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address,
	                    &(socklen_t){ sizeof address });
}

static bool
build_client(void)
{
	if (transport == PLAIN) {
		dns = evdns_base_new(base, 0);
		conn = dns ? evhttp_connection_base_new(base, dns, "127.0.0.1",
		                                        ntohs(address.sin_port))
		           : NULL;
		if (conn != NULL)
			evhttp_connection_set_local_address(conn, "127.0.0.1");
		return conn != NULL;
	}
	serve_over(transport);
	connect_over(transport);
	evhttp_connection_set_closecb(conn, NULL, NULL);
	return true;
}

/* Handshakes are slow, so TLS runs only the errand that it ends differently. */
static bool
exchange(void)
{
	int wanted = 0, made = 0;
	outcomes = successes = 0;
	if ((base = event_base_new()) != NULL && build_server() && build_client()) {
		for (int i = 0; i < COUNT(errands); i++) {
			if (transport == PLAIN || errands[i].minor == 0) {
				wanted++;
				made += post(&errands[i]);
			}
		}
		while (outcomes < made)
			if (event_base_loop(base, EVLOOP_ONCE) == 1)
				ck_abort_msg("a request was forgotten");
	}
	if (dns != NULL)
		evdns_base_free(dns, 0);
	dns = NULL;
	scene_tear_down();
	return wanted > 0 && successes == wanted;
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
static int
know_any_method(struct evhttp_ext_method *method)
{
	method->type = EVHTTP_REQ_GET;
	return 0;
}

static void
check_request(struct evhttp_request *req, void *unused)
{
	if (req->type == EVHTTP_REQ_CONNECT) {
		EXPECT_TEXT(evhttp_uri_get_path(req->uri_elems), "");
	} else {
		EXPECT_TEXT(list_of(req->input_headers), "A=1 2;Transfer-Encoding=chunked;");
		ck_assert_uint_eq(req->body_size, 4 * 500);
		ck_assert_uint_eq(evbuffer_get_length(req->input_buffer), 4 * 500);
	}
	successes++;
	evhttp_send_reply(req, HTTP_NOCONTENT, NULL, NULL);
}

static void
send_odd_requests(int fd)
{
	send_text(fd,
	          "UNHEARD-OF / HTTP/1.1\r\nA: 1\r\n \r\n 2\r\nTransfer-Encoding: chunked\r\n\r\n");
	for (int i = 0; i < 4; i++) {
		send_text(fd, "1f4\r\n");
		send_text(fd, repeated("x", 500));
		send_text(fd, "\r\n");
	}
	send_text(fd, "0\r\n\r\nCONNECT a:1/b HTTP/1.1\r\n\r\n");
	shutdown(fd, SHUT_WR);
}

/* What our own client would never send. */
static bool
serve_odd_requests(void)
{
	successes = 0;
	if ((base = event_base_new()) != NULL && build_server()) {
		evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_CONNECT);
		evhttp_set_ext_method_cmp(http, know_any_method);
		evhttp_set_gencb(http, check_request, NULL);
		int fd = connect_to(&address);
		send_odd_requests(fd);
		swallow(fd, SIZE_MAX);
		close(fd);
	}
	scene_tear_down();
	return successes == 2;
}

static void
count_drain(struct evhttp *server, int unfinished, void *unused)
{
	outcomes += unfinished == 0;
}

/* A pipeline, an upload that is charged to the budget, and a drain in the middle of it. */
static bool
serve_and_drain(void)
{
	bool served = false;
	outcomes = 0;
	if ((base = event_base_new()) != NULL && build_server()) {
		signal(SIGPIPE, SIG_IGN);
		evhttp_set_gencb(http, echo, NULL);
		int fd = ask(GET GET "POST /last HTTP/1.1\r\nContent-Length: 2\r\n\r\na");
		if (eventail_http_drain(http, NULL, count_drain, NULL) == 0) {
			settle();
			send_all(fd, "b", 1);
			served = strstr(hear(fd, CLOSED), "Connection: close") != NULL;
			close(fd);
			RUN_UNTIL(outcomes == 1);
		} else {
			close(fd);
		}
		story();
	}
	scene_tear_down();
	return served;
}

TEST_OURS_EACH(a_refused_allocation_fails_a_request_and_never_alters_one, 3)
{
	static bool (*const scenes[])(void) = { exchange, serve_odd_requests, serve_and_drain };
	refuse_each_allocation(scenes[_i]);
}
#endif

TEST_OURS_EACH(a_failed_system_call_fails_a_request_and_never_alters_one, TRANSPORTS)
{
	transport = _i;
	fail_each_system_call(exchange);
}
