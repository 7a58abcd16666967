/* Making and destroying loops, and their settings. */
#include <string.h>

#include "libev/watcher.h"
#include "sys/env.h"
#include "sys/fork.h"

/* Static, since programs keep its address across ev_loop_destroy and a new ev_default_loop. */
static struct ev_loop default_loop;

static unsigned
bit_of(const struct et_backend *backend)
{
	if (backend == &et_select_backend)
		return EVBACKEND_SELECT;
	if (backend == &et_poll_backend)
		return EVBACKEND_POLL;
	return strcmp(backend->name, "kqueue") == 0 ? EVBACKEND_KQUEUE : EVBACKEND_EPOLL;
}

static unsigned
backends_without(unsigned features)
{
	unsigned bits = 0;
	for (const struct et_backend *const *backend = et_backends; *backend != NULL; backend++)
		bits |= (*backend)->features & features ? 0 : bit_of(*backend);
	return bits;
}

unsigned int
ev_supported_backends(void)
{
	return backends_without(0);
}

unsigned int
ev_recommended_backends(void)
{
	return backends_without(ET_FEATURE_NO_TERMINALS);
}

unsigned int
ev_embeddable_backends(void)
{
	return ev_supported_backends() & (EVBACKEND_EPOLL | EVBACKEND_KQUEUE);
}

unsigned int
ev_backend(struct ev_loop *loop)
{
	return bit_of(loop->engine.fds.chosen);
}

static bool
open_engine(struct ev_loop *loop)
{
	unsigned allowed = loop->flags & EVBACKEND_MASK;
	if (allowed == 0)
		allowed = ev_recommended_backends();
	if (allowed & (EVBACKEND_LINUXAIO | EVBACKEND_IOURING))
		allowed |= EVBACKEND_EPOLL;

	for (const struct et_backend *const *backend = et_backends; *backend != NULL; backend++) {
		if (allowed & bit_of(*backend) &&
		    et_loop_open(&loop->engine, *backend, 0, &et_ev_front_end, loop) == 0)
			return true;
	}
	return false;
}

static void
do_nothing(struct ev_loop *loop, ev_watcher *watcher, int events)
{
}

static void
feed_signals_and_asyncs(struct ev_loop *loop, ev_watcher *wakeup_watcher, int events)
{
	if (et_signals_pending(loop->engine.signals))
		et_ev_signals_feed(loop);
	if (loop->async_sent)
		et_ev_asyncs_feed(loop);
}

static bool
open_loop(struct ev_loop *loop, unsigned flags)
{
	const char *override = flags & EVFLAG_NOENV ? NULL : et_env("LIBEV_FLAGS");
	*loop = (struct ev_loop){
		.highest = loop->queues,
		.invoke = ev_invoke_pending,
		.flags = override ? (unsigned)strtoul(override, NULL, 10) : flags,
		.wakeup_watcher = { .cb = feed_signals_and_asyncs, .priority = EV_MAXPRI },
		.tombstone = { .cb = do_nothing },
	};
	if (loop->flags & EVFLAG_FORKCHECK)
		loop->pid = et_process_id();
	et_ev_clock_init(loop);
	return open_engine(loop);
}

struct ev_loop *
ev_loop_new(unsigned int flags)
{
	struct ev_loop *loop = et_malloc(sizeof *loop);
	if (loop != NULL && open_loop(loop, flags))
		return loop;
	et_free(loop);
	return NULL;
}

struct ev_loop *
ev_default_loop(unsigned int flags)
{
	if (et_likely(ev_default_loop_ptr != NULL) || !open_loop(&default_loop, flags))
		return ev_default_loop_ptr;
	if (et_ev_signals_open(&default_loop) != 0) {
		ev_loop_destroy(&default_loop);
		return NULL;
	}
	ev_default_loop_ptr = &default_loop;
	et_ev_children_open(&default_loop);
	return &default_loop;
}

static void
free_arrays(struct ev_loop *loop)
{
	struct et_ev_set *sets[] = { &loop->prepares, &loop->checks, &loop->forks, &loop->cleanups,
		                     &loop->asyncs,   &loop->stats,  &loop->due };
	for (size_t i = 0; i < ET_COUNT(sets); i++)
		et_free(sets[i]->members);
	for (int level = 0; level < ET_EV_PRIORITIES; level++) {
		et_free(loop->queues[level].entries);
		et_free(loop->idles[level].members);
	}
	et_timers_free(&loop->periodics);
	et_map_clear(&loop->stats_by_watch);
	et_map_clear(&loop->children_by_pid);
}

void
ev_loop_destroy(struct ev_loop *loop)
{
	if (loop == NULL || loop->engine.fds.poller == NULL)
		return;
	if (loop->cleanups.count > 0) {
		et_ev_feed_all(loop, &loop->cleanups, EV_CLEANUP);
		loop->invoke(loop);
	}

	if (ev_is_default_loop(loop))
		et_ev_children_close(loop);
	if (loop->engine.signals != NULL)
		et_signals_abandon(loop->engine.signals);
	et_ev_own_fd_close(loop, &loop->date_alarm);
	et_ev_own_fd_close(loop, &loop->notifier);
	et_loop_close(&loop->engine);
	et_ev_onces_free(loop);
	free_arrays(loop);
	if (loop == &default_loop) {
		/* Enough is left for an ev_run that is under way to return. */
		*loop = (struct ev_loop){ .highest = loop->queues, .breaking = EVBREAK_ALL };
		ev_default_loop_ptr = NULL;
	} else {
		et_free(loop);
	}
}

void
ev_ref(struct ev_loop *loop)
{
	loop->references++;
}

void
ev_unref(struct ev_loop *loop)
{
	loop->references--;
}

unsigned int
ev_iteration(struct ev_loop *loop)
{
	return loop->iteration;
}

unsigned int
ev_depth(struct ev_loop *loop)
{
	return loop->depth;
}

void
ev_set_io_collect_interval(struct ev_loop *loop, ev_tstamp interval)
{
	loop->io_collect_interval = interval;
}

void
ev_set_timeout_collect_interval(struct ev_loop *loop, ev_tstamp interval)
{
	loop->timeout_collect_interval = interval;
}

void
ev_set_userdata(struct ev_loop *loop, void *data)
{
	loop->userdata = data;
}

void *
ev_userdata(struct ev_loop *loop)
{
	return loop->userdata;
}

void
ev_set_invoke_pending_cb(struct ev_loop *loop, ev_loop_callback invoke)
{
	loop->invoke = invoke;
}

void
ev_set_loop_release_cb(struct ev_loop *loop, void (*release)(struct ev_loop *),
                       void (*acquire)(struct ev_loop *))
{
	loop->release = release;
	loop->acquire = acquire;
}
