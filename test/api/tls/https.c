/* What the HTTP server makes of a TLS stream's endings. */
#include <netinet/tcp.h>

#include <event2/http.h>

#include "link.h"

TEST_FIXTURE(link_set_up, link_tear_down)

static int form;
static bool allows_dirty_shutdown;
static struct evhttp_request *held;

static struct bufferevent *
new_transport(struct event_base *unused, void *arg)
{
	open_near(-1, form);
	allow_dirty_shutdown(bev, allows_dirty_shutdown);
	struct bufferevent *transport = bev;
	bev = NULL;
	return transport;
}

static void
hold(struct evhttp_request *req, void *unused)
{
	held = req;
}

static void
half_close_and_expect_a_reply(void)
{
	signal(SIGPIPE, SIG_IGN); /* `far` answers the server's close with an alert. */
	struct sockaddr_in address;
	struct evhttp *http = evhttp_new(base);
	evhttp_set_bevcb(http, new_transport, NULL);
	evhttp_set_gencb(http, hold, NULL);
	ck_assert_int_eq(evhttp_accept_socket(http, loopback_socket(SOCK_STREAM, &address)), 0);
	open_far(connect_to(&address), 0);
	/* With no tickets to answer the last flight, the request would wait for a delayed ACK. */
	setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	RUN_UNTIL(SSL_do_handshake(far) == 1);
	far_send("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
	RUN_UNTIL(held != NULL);

	shutdown(peer, SHUT_WR);
	run_for_ms(10);
	evhttp_send_reply(held, HTTP_OK, "OK", NULL);
	const char *text;
	RUN_UNTIL(*(text = far_text()) != '\0');
	ck_assert_msg(strncmp(text, "HTTP/1.1 200 OK", 15) == 0, "%s", text);
	evhttp_free(http);
}

TEST_EACH(a_client_that_half_closes_with_no_close_notify_gets_a_held_reply, 2)
{
	form = FILTER;
	allows_dirty_shutdown = _i;
	half_close_and_expect_a_reply();
}
END_TEST

TEST_OURS_EACH(so_it_does_in_the_socket_form, 2)
{
	allows_dirty_shutdown = _i;
	half_close_and_expect_a_reply();
}
END_TEST
