/* ev_signal. The engine counts deliveries; here they merge into one event. */
#include "libev/watcher.h"

static bool
is_signal(int number)
{
	return number > 0 && number < ET_NSIG;
}

int
et_ev_signals_open(struct ev_loop *loop)
{
	int err = et_ev_wakeup_open(loop);
	unsigned options = ET_SIGNALS_HERITABLE | ET_SIGNALS_RESET |
	                   (loop->flags & EVFLAG_SIGNALFD ? ET_SIGNALS_BY_SIGNALFD : 0);
	return err ? err : et_loop_open_signals(&loop->engine, options);
}

static void
subscribe(struct ev_loop *loop, int number)
{
	/* After a fork, only a signalfd is shared with the parent and must be renewed first. A
	 * child that uses handlers may not be ready for a new poller yet. */
	if (loop->engine.signals == NULL || loop->engine.signals->fd >= 0) {
		for (int err; (err = et_ev_signals_open(loop)) != 0;)
			et_ev_system_error(err, "libev: cannot set up signals");
	}

	/* A signal that cannot be caught may still be watched, and fed. */
	et_signals_subscribe(loop->engine.signals, number);
}

static void
unsubscribe(struct et_signals *signals, int number)
{
	if (signals == NULL) /* The watcher has outlived the default loop. */
		et_signal_unset_handler(number, ET_SIGNAL_DEFAULT);
	else if (signals->wanted[number])
		et_signals_unsubscribe(signals, number);
}

void
ev_signal_start(struct ev_loop *loop, ev_signal *watcher)
{
	if (watcher->active)
		return;
	et_ev_require(is_signal(watcher->signum), "ev_signal_start: there is no signal %d",
	              watcher->signum);
	if (loop->signals[watcher->signum] == NULL)
		subscribe(loop, watcher->signum);
	et_ev_list_add(&loop->signals[watcher->signum], watcher);
	et_ev_activate(loop, watcher, 1);
}

void
ev_signal_stop(struct ev_loop *loop, ev_signal *watcher)
{
	et_ev_unfeed(loop, watcher);
	if (!watcher->active)
		return;
	int number = watcher->signum;
	et_ev_list_remove(&loop->signals[number], watcher);
	et_ev_deactivate(loop, watcher);
	if (loop->signals[number] == NULL)
		unsubscribe(loop->engine.signals, number);
}

void
ev_feed_signal_event(struct ev_loop *loop, int signum)
{
	if (!is_signal(signum))
		return;
	for (ev_watcher_list *next = loop->signals[signum]; next != NULL; next = next->next)
		et_ev_feed(loop, next, EV_SIGNAL);
}

void
ev_feed_signal(int signum)
{
	if (is_signal(signum))
		et_signals_catch(signum);
}

struct arrivals {
	int numbers[ET_NSIG], count;
};

static void
note_arrival(void *arg, int number, unsigned times)
{
	struct arrivals *arrivals = arg;
	arrivals->numbers[arrivals->count++] = number;
}

/* From the highest number down, so that the lowest runs first. */
void
et_ev_signals_feed(struct ev_loop *loop)
{
	struct arrivals arrivals;
	arrivals.count = 0;
	et_signals_collect(loop->engine.signals, note_arrival, &arrivals);
	while (arrivals.count > 0)
		ev_feed_signal_event(loop, arrivals.numbers[--arrivals.count]);
}
