/* Set-up for the programs that are written for libevent's API. Nothing here returns NULL. */
#ifndef BENCH_EVENT_BASE_H
#define BENCH_EVENT_BASE_H

#include "bench.h"

#include <event2/event.h>
#include <event2/thread.h>

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static inline void *
bench_stay_idle(void *unused)
{
	pause();
	return NULL;
}

/* Call it before making a base. It also starts an idle thread, since locks do without atomic
 * instructions until a process has a second one. */
static inline void
bench_use_locks(void)
{
#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
	bench_check(evthread_use_pthreads() == 0);
#else
	bench_need_function("evthread_use_pthreads");
#endif
	bench_check(pthread_create(&(pthread_t){ 0 }, NULL, bench_stay_idle, NULL) == 0);
}

/* A base on the named backend, or a default one if `method` is NULL. */
static inline struct event_base *
bench_new_base(const char *method)
{
	struct event_base *base;
	if (method == NULL) {
		base = event_base_new();
	} else {
		struct event_config *config = event_config_new();
		bench_check(config != NULL);
		for (const char **each = event_get_supported_methods(); *each != NULL; each++)
			if (strcmp(*each, method) != 0)
				event_config_avoid_method(config, *each);
		base = event_base_new_with_config(config);
		event_config_free(config);
	}
	bench_check(base != NULL);
	return base;
}

static inline struct event *
bench_new_event(struct event_base *base, int fd, short what, event_callback_fn callback, void *arg)
{
	struct event *ev = event_new(base, fd, what, callback, arg);
	bench_check(ev != NULL);
	return ev;
}

#endif
