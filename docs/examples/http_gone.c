/*
 * A long poll that stops waiting when its client leaves:
 *
 *	cc http_gone.c $(pkg-config --cflags --libs libevent)
 *
 * The server holds a request until there is news, in half a minute. The client, in the same
 * process, gives up first.
 */
#include <event2/http.h>
#include <eventail.h>

#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static struct event_base *base;
static struct evhttp_request *question;
static struct event *news;
static bool noticed;

static void
send_news(evutil_socket_t fd, short what, void *req)
{
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
	event_base_loopbreak(base);
}

/* The request is still valid here, and it is still the reply that frees it. */
static void
stop_waiting(struct evhttp_request *req, void *unused)
{
	printf("nobody is waiting for %s any more\n", evhttp_request_get_uri(req));
	event_del(news);
	evhttp_send_error(req, HTTP_SERVUNAVAIL, NULL);
	noticed = true;
	event_base_loopbreak(base);
}

static void
wait_for_news(struct evhttp_request *req, void *unused)
{
	news = evtimer_new(base, send_news, req);
	event_add(news, &(struct timeval){ 30, 0 });
	eventail_http_set_gone_cb(req, stop_waiting, NULL);

	evhttp_cancel_request(question); /* The client's part: it loses patience. */
}

int
main(void)
{
	base = event_base_new();
	struct evhttp *http = evhttp_new(base);
	evhttp_set_cb(http, "/news", wait_for_news, NULL);
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	struct sockaddr_in at = { 0 };
	if (bound == NULL || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&at,
	                                 &(socklen_t){ sizeof at }) != 0)
		return EXIT_FAILURE;

	struct evhttp_connection *client =
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(at.sin_port));
	question = evhttp_request_new(NULL, NULL);
	if (evhttp_make_request(client, question, EVHTTP_REQ_GET, "/news") != 0)
		return EXIT_FAILURE;
	event_base_dispatch(base);

	event_free(news);
	evhttp_connection_free(client);
	evhttp_free(http);
	event_base_free(base);
	return noticed ? EXIT_SUCCESS : EXIT_FAILURE;
}
