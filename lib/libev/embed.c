/* ev_embed. The outer loop watches the descriptor of the inner loop's poller. */
#include "libev/watcher.h"

void
ev_embed_sweep(struct ev_loop *loop, ev_embed *watcher)
{
	ev_run(watcher->other, EVRUN_NOWAIT);
}

static void
on_inner_ready(struct ev_loop *loop, ev_io *io, int events)
{
	ev_embed *embed = ET_CONTAINER_OF(io, ev_embed, io);
	if (embed->cb != NULL)
		et_ev_feed(loop, embed, EV_EMBED);
	else
		ev_embed_sweep(loop, embed);
}

/* Passes on the inner loop's changes, and follows its poller if that has been replaced. */
static void
before_outer_poll(struct ev_loop *loop, ev_prepare *prepare, int events)
{
	ev_embed *embed = ET_CONTAINER_OF(prepare, ev_embed, prepare);
	struct ev_loop *inner = embed->other;
	const struct et_fdtable *fds = &inner->engine.fds;
	et_ev_renew_after_fork(inner);
	et_loop_apply_changes(&inner->engine);

	if (!embed->io.active || inner->embedded_rebuilds != fds->rebuilds) {
		inner->embedded_rebuilds = fds->rebuilds;
		ev_io_stop(loop, &embed->io);
		if (fds->backend->descriptor != NULL) {
			ev_io_set(&embed->io, fds->backend->descriptor(fds->poller), EV_READ);
			ev_io_start(loop, &embed->io);
		}
	}

	/* The inner poller knows nothing of these. */
	if (inner->must_not_sleep || fds->always_ready_count > 0) {
		et_ev_feed(loop, &embed->io, EV_READ);
		loop->must_not_sleep = true;
	}
}

static void
on_outer_fork(struct ev_loop *loop, ev_fork *fork, int events)
{
	ev_embed *embed = ET_CONTAINER_OF(fork, ev_embed, fork);
	ev_loop_fork(embed->other);
	ev_embed_sweep(loop, embed);
}

void
ev_embed_start(struct ev_loop *loop, ev_embed *watcher)
{
	if (watcher->active)
		return;
	et_ev_require(ev_backend(watcher->other) & ev_embeddable_backends(),
	              "ev_embed_start: the inner loop's backend is not embeddable");
	watcher->other->is_embedded = true;
	et_ev_activate(loop, watcher, 1);

	ev_init(&watcher->io, on_inner_ready);
	ev_set_priority(&watcher->io, watcher->priority);
	ev_prepare_init(&watcher->prepare, before_outer_poll);
	ev_set_priority(&watcher->prepare, EV_MINPRI);
	ev_prepare_start(loop, &watcher->prepare);
	ev_fork_init(&watcher->fork, on_outer_fork);
	ev_fork_start(loop, &watcher->fork);
	before_outer_poll(loop, &watcher->prepare, EV_PREPARE);
}

void
ev_embed_stop(struct ev_loop *loop, ev_embed *watcher)
{
	et_ev_unfeed(loop, watcher);
	if (!watcher->active)
		return;
	ev_io_stop(loop, &watcher->io);
	ev_prepare_stop(loop, &watcher->prepare);
	ev_fork_stop(loop, &watcher->fork);
	et_ev_deactivate(loop, watcher);
}
