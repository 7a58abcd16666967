#include "event/watch.h"

#include <event2/watch.h>

#include "event/timeout.h"
#include "sys/alloc.h"

struct evwatch {
	TAILQ_ENTRY(evwatch) link;
	struct event_base *base;
	evwatch_prepare_cb prepare; /* One of these two is NULL. */
	evwatch_check_cb check;
	void *arg;
};

struct evwatch_prepare_cb_info {
	int64_t wait_us;
};

struct evwatch_check_cb_info {
	char unused;
};

static struct et_watchers *
list_of(const struct evwatch *watcher)
{
	return watcher->prepare ? &watcher->base->prepare_watchers : &watcher->base->check_watchers;
}

static struct evwatch *
start(struct evwatch settings)
{
	if (settings.base == NULL || (settings.prepare == NULL && settings.check == NULL))
		return NULL;
	struct evwatch *watcher = et_malloc(sizeof *watcher);
	if (watcher == NULL)
		return NULL;
	*watcher = settings;

	et_base_lock(settings.base);
	TAILQ_INSERT_TAIL(list_of(watcher), watcher, link);
	et_base_unlock(settings.base);
	return watcher;
}

struct evwatch *
evwatch_prepare_new(struct event_base *base, evwatch_prepare_cb callback, void *arg)
{
	return start((struct evwatch){ .base = base, .prepare = callback, .arg = arg });
}

struct evwatch *
evwatch_check_new(struct event_base *base, evwatch_check_cb callback, void *arg)
{
	return start((struct evwatch){ .base = base, .check = callback, .arg = arg });
}

struct event_base *
evwatch_base(struct evwatch *watcher)
{
	return watcher->base;
}

void
evwatch_free(struct evwatch *watcher)
{
	struct event_base *base = watcher->base;
	et_base_lock(base);
	if (base->next_watcher == watcher)
		base->next_watcher = TAILQ_NEXT(watcher, link);
	TAILQ_REMOVE(list_of(watcher), watcher, link);
	et_base_unlock(base);
	et_free(watcher);
}

int
evwatch_prepare_get_timeout(const struct evwatch_prepare_cb_info *info, struct timeval *timeout)
{
	if (info->wait_us < 0)
		return 0;
	*timeout = et_timeval_of(info->wait_us);
	return 1;
}

/* The cursor is in the base, so that a callback may free any watcher. */
static void
run_all(struct event_base *base, const struct et_watchers *watchers, int64_t wait_us)
{
	for (struct evwatch *watcher = TAILQ_FIRST(watchers); watcher;
	     watcher = base->next_watcher) {
		struct evwatch copy = *watcher;
		base->next_watcher = TAILQ_NEXT(watcher, link);
		et_unlock(base->lock);
		if (copy.prepare != NULL)
			copy.prepare(watcher, &(struct evwatch_prepare_cb_info){ wait_us },
			             copy.arg);
		else
			copy.check(watcher, &(struct evwatch_check_cb_info){ 0 }, copy.arg);
		et_lock(base->lock);
	}
}

void
et_watchers_prepare(struct event_base *base, int64_t wait_us)
{
	run_all(base, &base->prepare_watchers, wait_us);
}

void
et_watchers_check(struct event_base *base)
{
	run_all(base, &base->check_watchers, 0);
}

static void
free_list(struct et_watchers *watchers)
{
	struct evwatch *watcher, *next;
	TAILQ_FOREACH_SAFE(watcher, watchers, link, next)
		et_free(watcher);
}

void
et_watchers_free_all(struct event_base *base)
{
	free_list(&base->prepare_watchers);
	free_list(&base->check_watchers);
}
