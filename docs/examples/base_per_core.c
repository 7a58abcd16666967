/*
 * An HTTP server with a thread and a base for each core:
 *
 *	cc -pthread -o base_per_core base_per_core.c $(pkg-config --cflags --libs libevent_pthreads)
 *	./base_per_core 8080 [WORKERS]
 *
 * Each worker has its own listener on the one port, and Linux deals the connections out among
 * them, so they share nothing. Port 0 takes any free one. It runs until SIGINT or SIGTERM.
 */
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <event2/thread.h>

#include <err.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct worker {
	long number;
	pthread_t thread;
	struct event_base *base;
	struct evhttp *http;
	unsigned long served; /* Only the worker's own thread writes it, so it needs no lock. */
};

static void
greet(struct evhttp_request *req, void *arg)
{
	struct worker *worker = arg;
	worker->served++;
	evhttp_add_header(evhttp_request_get_output_headers(req), "Content-Type", "text/plain");
	evbuffer_add_printf(evhttp_request_get_output_buffer(req), "Hello from worker %ld\n",
	                    worker->number);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

static void *
work(void *base)
{
	if (event_base_dispatch(base) < 0)
		errx(EXIT_FAILURE, "a worker's loop failed");
	return NULL;
}

/* Writes the port back to `at`, so that the next worker gets the same one. */
static void
start(struct worker *worker, struct sockaddr_in *at)
{
	worker->base = event_base_new();
	worker->http = worker->base != NULL ? evhttp_new(worker->base) : NULL;
	if (worker->http == NULL || evhttp_set_cb(worker->http, "/", greet, worker) != 0)
		errx(EXIT_FAILURE, "cannot make a server");

	struct evconnlistener *listener = evconnlistener_new_bind(
		worker->base, NULL, NULL,
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_REUSEABLE | LEV_OPT_REUSEABLE_PORT, SOMAXCONN,
		(struct sockaddr *)at, sizeof *at);
	if (listener == NULL || evhttp_bind_listener(worker->http, listener) == NULL)
		err(EXIT_FAILURE, "cannot listen on port %d", ntohs(at->sin_port));
	getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)at,
	            &(socklen_t){ sizeof *at });

	if (pthread_create(&worker->thread, NULL, work, worker->base) != 0)
		errx(EXIT_FAILURE, "cannot start a thread");
}

static void
stop(struct worker *worker)
{
	/* Unlike a loopbreak, this also reaches a loop that has not started yet. */
	if (event_base_loopexit(worker->base, NULL) != 0)
		errx(EXIT_FAILURE, "cannot stop a worker");
	pthread_join(worker->thread, NULL);
	printf("worker %ld served %lu requests\n", worker->number, worker->served);
	evhttp_free(worker->http);
	event_base_free(worker->base);
}

int
main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : sysconf(_SC_NPROCESSORS_ONLN);
	if (argc < 2 || argc > 3 || count < 1)
		errx(EXIT_FAILURE, "usage: base_per_core PORT [WORKERS]");
	struct worker *workers = calloc(count, sizeof *workers);
	/* Before any base is made, because this thread will stop the others' loops. */
	if (workers == NULL || evthread_use_pthreads() != 0)
		errx(EXIT_FAILURE, "cannot set up threads");

	/* The workers inherit the mask, which leaves these signals to sigwait. */
	sigset_t stop_signals;
	sigemptyset(&stop_signals);
	sigaddset(&stop_signals, SIGINT);
	sigaddset(&stop_signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);

	struct sockaddr_in at = {
		.sin_family = AF_INET,
		.sin_port = htons(strtoul(argv[1], NULL, 10)),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	for (long i = 0; i < count; i++) {
		workers[i].number = i;
		start(&workers[i], &at);
	}
	fprintf(stderr, "listening on 127.0.0.1:%d\n", ntohs(at.sin_port));

	int received;
	sigwait(&stop_signals, &received);
	for (long i = 0; i < count; i++)
		stop(&workers[i]);
	free(workers);
	return EXIT_SUCCESS;
}
