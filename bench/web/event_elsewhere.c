/* Replies that a web server gets from elsewhere: a worker thread, or another server. */
#include <semaphore.h>

#include <event2/keyvalq_struct.h>

#include "http/browser.h"

enum { CLIENTS = 20, PAGE = 2 * KIB };

static struct bench_bytes page;

/* A worker. Jobs are taken in turn, and no more than CLIENTS are under way at once. */

static struct job {
	struct evhttp_request *req;
	struct evbuffer *body;
	struct event *done;
} jobs[CLIENTS];
static sem_t jobs_waiting;

static void *
work(void *unused)
{
	for (unsigned taken = 0; sem_wait(&jobs_waiting) == 0; taken++) {
		struct job *job = &jobs[taken % CLIENTS];
		job->body = evbuffer_new();
		bench_check(job->body != NULL && evbuffer_add(job->body, page.data, page.len) == 0);
		event_active(job->done, EV_READ, 1);
	}
	return NULL;
}

static void
send_workers_reply(evutil_socket_t fd, short what, void *arg)
{
	struct job *job = arg;
	evhttp_send_reply(job->req, HTTP_OK, "OK", job->body);
	evbuffer_free(job->body);
}

static struct event_base *
base_of(struct evhttp_request *req)
{
	return evhttp_connection_get_base(evhttp_request_get_connection(req));
}

static void
hand_to_worker(struct evhttp_request *req, void *unused)
{
	static unsigned given;
	struct job *job = &jobs[given++ % CLIENTS];
	if (job->done == NULL)
		job->done = bench_new_event(base_of(req), -1, 0, send_workers_reply, job);
	job->req = req;
	sem_post(&jobs_waiting);
}

static void
get_from_worker(const struct bench_workload *workload)
{
	struct bench_client client = browser(CLIENTS, PAGE);
	page = client.reply;
	bench_use_locks();
	bench_check(sem_init(&jobs_waiting, 0, 0) == 0);
	bench_check(pthread_create(&(pthread_t){ 0 }, NULL, work, NULL) == 0);
	serve(&client, hand_to_worker, NULL);
}

/* A reverse proxy, with a kept connection to the origin for each request under way. */

static void
copy_headers(const struct evkeyvalq *from, struct evkeyvalq *to)
{
	for (const struct evkeyval *header = from->tqh_first; header != NULL;
	     header = header->next.tqe_next)
		bench_check(evhttp_add_header(to, header->key, header->value) == 0);
}

static void
pass_response_on(struct evhttp_request *response, void *req)
{
	bench_check(response != NULL && evhttp_request_get_response_code(response) == HTTP_OK);
	copy_headers(evhttp_request_get_input_headers(response),
	             evhttp_request_get_output_headers(req));
	evhttp_send_reply(req, HTTP_OK, "OK", evhttp_request_get_input_buffer(response));
}

static void
pass_request_on(struct evhttp_request *req, void *origin_port)
{
	static struct evhttp_connection *pool[CLIENTS];
	static unsigned passed;
	struct evhttp_connection **origin = &pool[passed++ % CLIENTS];
	if (*origin == NULL)
		*origin = evhttp_connection_base_new(base_of(req), NULL, "127.0.0.1",
		                                     *(uint16_t *)origin_port);
	struct evhttp_request *onward = evhttp_request_new(pass_response_on, req);
	bench_check(*origin != NULL && onward != NULL);
	copy_headers(evhttp_request_get_input_headers(req),
	             evhttp_request_get_output_headers(onward));
	bench_check(evhttp_make_request(*origin, onward, EVHTTP_REQ_GET,
	                                evhttp_request_get_uri(req)) == 0);
}

static void
get_through_proxy(const struct bench_workload *workload)
{
	struct bench_client client = browser(CLIENTS, PAGE);
	uint16_t origin_port = bench_fork_responder(canned_response(client.reply));
	serve(&client, pass_request_on, &origin_port);
}

BENCH_WORKLOADS({ "web/worker", get_from_worker }, { "web/proxy", get_through_proxy })
