/* Many headers, routes or queued requests. The client and the server share a loop. */
#include "harness/client.h"
#include "job.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>

#include <stdio.h>

enum { NAME_SIZE = 64 };

struct site {
	struct evhttp *server;
	struct evhttp_connection *client;
};

static struct site
open_site(struct job *job)
{
	int listener = bench_listen(SOCK_STREAM);
	struct site site = {
		evhttp_new(job->base),
		evhttp_connection_base_new(job->base, NULL, "127.0.0.1", bench_port(listener)),
	};
	bench_check(site.server != NULL && site.client != NULL);
	bench_check(evhttp_accept_socket(site.server, listener) == 0);
	return site;
}

static void
close_site(struct site site)
{
	evhttp_connection_free(site.client);
	evhttp_free(site.server);
}

static void
count_response(struct evhttp_request *req, void *arg)
{
	struct job *job = arg;
	bench_check(req != NULL && evhttp_request_get_response_code(req) == HTTP_OK);
	job->done++;
}

static struct evhttp_request *
new_request(struct job *job)
{
	struct evhttp_request *req = evhttp_request_new(count_response, job);
	bench_check(req != NULL);
	evhttp_add_header(evhttp_request_get_output_headers(req), "Host", "www.example.test");
	return req;
}

static void
get(struct site site, struct evhttp_request *req, const char *path)
{
	bench_check(evhttp_make_request(site.client, req, EVHTTP_REQ_GET, path) == 0);
}

static void
reply(struct evhttp_request *req, void *unused)
{
	evhttp_send_reply(req, HTTP_OK, "OK", NULL);
}

static void
count_fields_and_reply(struct evhttp_request *req, void *count)
{
	for (struct evkeyval *header = evhttp_request_get_input_headers(req)->tqh_first;
	     header != NULL; header = header->next.tqe_next)
		*(long *)count += header->key[0] == 'X';
	reply(req, NULL);
}

static void
send_headers(struct job *job)
{
	long received = 0;
	struct site site = open_site(job);
	evhttp_set_gencb(site.server, count_fields_and_reply, &received);
	struct evhttp_request *req = new_request(job);
	for (long i = 0; i < job->size; i++) {
		char name[NAME_SIZE];
		snprintf(name, sizeof name, "X-Field-%05ld", i);
		evhttp_add_header(evhttp_request_get_output_headers(req), name, "6f1c0a9e52b84d7f");
	}
	get(site, req, "/page");
	run_until_done(job, 1);
	job->done = received;
	close_site(site);
}

static const char *
route(long number)
{
	static char path[NAME_SIZE];
	snprintf(path, sizeof path, "/api/v1/item/%ld", number);
	return path;
}

static void
visit_routes(struct job *job)
{
	struct site site = open_site(job);
	for (long i = 0; i < job->size; i++)
		bench_check(evhttp_set_cb(site.server, route(i), reply, NULL) == 0);
	for (long i = 0; i < job->size; i++) {
		get(site, new_request(job), route(i));
		run_until_done(job, i + 1);
	}
	for (long i = job->size; i-- > 0;)
		bench_check(evhttp_del_cb(site.server, route(i)) == 0);
	close_site(site);
}

static void
queue_requests(struct job *job)
{
	struct site site = open_site(job);
	evhttp_set_gencb(site.server, reply, NULL);
	for (long i = 0; i < job->size; i++)
		get(site, new_request(job), route(i));
	run_until_done(job, job->size);
	close_site(site);
}

static void
headers(const struct bench_workload *workload)
{
	measure_job(workload, send_headers, NULL);
}

static void
routes(const struct bench_workload *workload)
{
	measure_job(workload, visit_routes, NULL);
}

static void
queue(const struct bench_workload *workload)
{
	measure_job(workload, queue_requests, NULL);
}

BENCH_WORKLOADS(JOB("headers", headers, 500, 5000), JOB("routes", routes, 500, 5000),
                JOB("http-queue", queue, 1000, 10000))
