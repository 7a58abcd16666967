/*
 * An HTTP handler that does its slow work on the pool, so that the loop goes on serving:
 *
 *	cc http_hash.c $(pkg-config --cflags --libs libevent)
 *
 * The server answers a POST with a hash of its body. The client, in the same process, checks that.
 */
#include <event2/buffer.h>
#include <event2/http.h>
#include <eventail.h>

#include <inttypes.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct event_base *base;
static bool answer_was_right;

struct hash_job {
	struct evhttp_request *req;
	struct evbuffer *body; /* The job's own: the request belongs to the loop's thread. */
	uint64_t hash;
};

/* On a thread of the pool. FNV-1a stands in for something slow, such as a password hash. */
static void
hash_body(void *arg)
{
	struct hash_job *job = arg;
	unsigned char bytes[4096];
	job->hash = UINT64_C(0xcbf29ce484222325);
	for (int len; (len = evbuffer_remove(job->body, bytes, sizeof bytes)) > 0;) {
		for (int i = 0; i < len; i++)
			job->hash = (job->hash ^ bytes[i]) * UINT64_C(0x100000001b3);
	}
}

/* On the loop again. The request is still valid, even if its client has left. */
static void
reply_with_hash(int error, void *arg)
{
	struct hash_job *job = arg;
	if (error == 0) {
		evbuffer_add_printf(job->body, "%016" PRIx64 "\n", job->hash);
		evhttp_send_reply(job->req, HTTP_OK, NULL, job->body);
	} else {
		evhttp_send_error(job->req, HTTP_SERVUNAVAIL, NULL);
	}
	if (job->body != NULL)
		evbuffer_free(job->body);
	free(job);
}

static void
handle_hash(struct evhttp_request *req, void *unused)
{
	struct hash_job *job = malloc(sizeof *job);
	if (job == NULL) {
		evhttp_send_error(req, HTTP_SERVUNAVAIL, NULL);
		return;
	}
	*job = (struct hash_job){ .req = req, .body = evbuffer_new() };
	if (job->body == NULL ||
	    evbuffer_add_buffer(job->body, evhttp_request_get_input_buffer(req)) != 0 ||
	    eventail_work_queue(base, EVENTAIL_MIDDLE_PRIORITY, hash_body, reply_with_hash, job) ==
	            NULL)
		reply_with_hash(-1, job);
}

static void
check_answer(struct evhttp_request *req, void *unused)
{
	char answer[32] = "";
	if (req != NULL)
		evbuffer_remove(evhttp_request_get_input_buffer(req), answer, sizeof answer - 1);
	printf("the hash of \"foobar\" is %s", answer);
	answer_was_right = strcmp(answer, "85944171f73967e8\n") == 0;
	event_base_loopbreak(base);
}

int
main(void)
{
	base = event_base_new();
	struct evhttp *http = evhttp_new(base);
	evhttp_set_cb(http, "/hash", handle_hash, NULL);
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(http, "127.0.0.1", 0);
	struct sockaddr_in at = { 0 };
	if (bound == NULL || getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&at,
	                                 &(socklen_t){ sizeof at }) != 0)
		return EXIT_FAILURE;

	struct evhttp_connection *client =
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(at.sin_port));
	struct evhttp_request *question = evhttp_request_new(check_answer, NULL);
	evbuffer_add_printf(evhttp_request_get_output_buffer(question), "foobar");
	if (evhttp_make_request(client, question, EVHTTP_REQ_POST, "/hash") != 0)
		return EXIT_FAILURE;
	event_base_dispatch(base);

	/* A real server lets its jobs complete first, since freeing it frees their requests. */
	evhttp_connection_free(client);
	evhttp_free(http);
	event_base_free(base);
	return answer_was_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
