/* ev_child. The default loop reaps every child of the process, watched or not. */
#include "sys/child.h"
#include "libev/index.h"

enum { ANY_CHILD = 0 };

static ev_signal reaper;

static void
report(struct ev_loop *loop, int wanted, const struct et_child_change *change)
{
	for (ev_watcher_list *next = et_ev_index_find(&loop->children_by_pid, wanted); next != NULL;
	     next = next->next) {
		ev_child *watcher = (ev_child *)next;
		if (change->ended || watcher->flags) { /* `flags` asks for stops too. */
			watcher->rpid = change->pid;
			watcher->rstatus = change->status;
			watcher->priority = EV_MAXPRI;
			et_ev_feed(loop, watcher, EV_CHILD);
		}
	}
}

/* A watcher holds one status. So this takes one child, and queues itself behind its watchers. */
static void
reap_one(struct ev_loop *loop, ev_signal *watcher, int events)
{
	struct et_child_change change;
	if (!et_child_take_change(&change))
		return;
	et_ev_feed(loop, watcher, EV_SIGNAL);
	report(loop, change.pid, &change);
	report(loop, ANY_CHILD, &change);
}

void
et_ev_children_open(struct ev_loop *loop)
{
	ev_signal_init(&reaper, reap_one, SIGCHLD);
	ev_set_priority(&reaper, EV_MAXPRI);
	ev_signal_start(loop, &reaper);
	ev_unref(loop);
}

void
et_ev_children_close(struct ev_loop *loop)
{
	ev_ref(loop);
	ev_signal_stop(loop, &reaper);
}

void
ev_child_start(struct ev_loop *loop, ev_child *watcher)
{
	et_ev_require(ev_is_default_loop(loop), "ev_child_start: this is not the default loop");
	if (watcher->active)
		return;
	et_ev_index_add(&loop->children_by_pid, watcher->pid, watcher);
	et_ev_activate(loop, watcher, 1);
}

void
ev_child_stop(struct ev_loop *loop, ev_child *watcher)
{
	et_ev_unfeed(loop, watcher);
	if (!watcher->active)
		return;
	et_ev_index_remove(&loop->children_by_pid, watcher->pid, watcher);
	et_ev_deactivate(loop, watcher);
}
