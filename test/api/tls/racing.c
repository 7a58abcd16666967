/* TLS to a name whose first address, 127.0.0.2, is silent. Not every system's loopback has that. */
#include <event2/dns.h>
#include <event2/http.h>

#include "link.h"

#if !defined(__linux__) && !defined(_WIN32)
LINUX_ONLY(races, "a silent address on loopback")
#else

#include <netinet/in.h>
#include <unistd.h>

#include "support/sockets.h"

TEST_FIXTURE(link_set_up, link_tear_down)

/* Returns the socket that listens on 127.0.0.1. The other one's queue is full. */
static int
listen_behind_a_silent_address(int *port)
{
	struct sockaddr_in address;
	int listener, silent = socket(AF_INET, SOCK_STREAM, 0);
	for (;; close(listener)) {
		listener = loopback_socket(SOCK_STREAM, &address);
		address.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1);
		if (bind(silent, (void *)&address, sizeof address) == 0)
			break;
	}
	listen(silent, 0);
	connect_to(&address);
	*port = ntohs(address.sin_port);
	return listener;
}

static struct evdns_base *
new_resolver(void)
{
	char path[] = "/tmp/eventail-tls-XXXXXX";
	int fd = mkstemp(path);
	send_text(fd, "127.0.0.2 two.test\n127.0.0.1 two.test\n");
	close(fd);
	struct evdns_base *dns = evdns_base_new(base, 0);
	int result = evdns_base_load_hosts(dns, path);
	unlink(path);
	ck_assert_int_eq(result, 0);
	return dns;
}

static void
ignore_response(struct evhttp_request *request, void *unused)
{
}

TEST_OURS_EACH(handshake_and_waiting_output_go_to_the_address_that_answers, 2 * FORMS)
{
	int port, fd, listener = listen_behind_a_silent_address(&port),
		      traits = _i % FORMS | CLIENT;
	struct evdns_base *dns = new_resolver();
	struct evhttp_connection *conn = NULL;
	open_near(-1, traits);
	if (_i >= FORMS) {
		conn = evhttp_connection_base_bufferevent_new(base, dns, bev, "two.test", port);
		bev = NULL;
		evhttp_make_request(conn, evhttp_request_new(ignore_response, NULL), EVHTTP_REQ_GET,
		                    "/");
	} else {
		bufferevent_write(bev, "GET / HTTP/1.1\r\n\r\n", 18);
		bufferevent_socket_connect_hostname(bev, dns, AF_INET, "two.test", port);
	}
	evutil_make_socket_nonblocking(listener);
	int64_t began = clock_ms();
	RUN_UNTIL((fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0);
	ck_assert_int_ge(clock_ms() - began, 200);

	open_far(fd, traits);
	ck_assert(shake_hands());
	const char *text;
	RUN_UNTIL(*(text = far_text()) != '\0');
	ck_assert_mem_eq(text, "GET / HTTP/1.1\r\n", 16);
	if (conn != NULL)
		evhttp_connection_free(conn);
	evdns_base_free(dns, 0);
}
END_TEST

#endif
