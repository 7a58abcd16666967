/*
 * libev's order of running watchers:
 *
 *	cc libev_priorities.c $(pkg-config --cflags --libs libev)
 *
 * Every priority is drained before the next poll, the highest first, and within a priority the
 * watcher that was fed last runs first. Each poll is shown as "|".
 */
#include <ev.h>
#include <stdio.h>

static char order[100];
static ev_check low, first, second, high, urgent; /* Never started: they run only when fed. */

static void
show(const char *word)
{
	size_t used = strlen(order);
	snprintf(order + used, sizeof order - used, "%s%s", used ? " " : "", word);
}

static void
on_fed(struct ev_loop *loop, ev_check *watcher, int events)
{
	show(watcher->data);
	if (watcher == &second)
		ev_feed_event(loop, &urgent, EV_CUSTOM); /* Overtakes those that are waiting. */
}

static void
before_poll(struct ev_loop *loop, ev_prepare *watcher, int events)
{
	show("|");
}

static void
set_up(ev_check *watcher, char *name, int priority)
{
	ev_check_init(watcher, on_fed);
	ev_set_priority(watcher, priority);
	watcher->data = name;
}

int
main(void)
{
	struct ev_loop *loop = ev_default_loop(0);
	if (loop == NULL)
		return 1;
	ev_prepare prepare;
	ev_prepare_init(&prepare, before_poll);
	ev_prepare_start(loop, &prepare);

	set_up(&low, "low", EV_MINPRI);
	set_up(&first, "first", 0);
	set_up(&second, "second", 0);
	set_up(&high, "high", 1);
	set_up(&urgent, "urgent", EV_MAXPRI);

	ev_feed_event(loop, &low, EV_CUSTOM);
	ev_feed_event(loop, &first, EV_CUSTOM);
	ev_feed_event(loop, &second, EV_CUSTOM);
	ev_feed_event(loop, &high, EV_CUSTOM);
	ev_feed_event(loop, &first, EV_CUSTOM); /* It keeps its place, and runs once. */
	ev_run(loop, EVRUN_NOWAIT);
	ev_loop_destroy(loop);

	puts(order);
	return strcmp(order, "high second urgent first low |") != 0;
}
