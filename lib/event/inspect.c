/* Counting, listing and finding a base's events. */
#include <stdio.h>

#include "event/queues.h"
#include "event/signal.h"
#include "event/timeout.h"

int
event_base_get_num_events(struct event_base *base, unsigned which)
{
	et_base_lock(base);
	int count = (which & EVENT_BASE_COUNT_ACTIVE ? base->active.now : 0) +
	            (which & EVENT_BASE_COUNT_ADDED ? base->added.now : 0);
	et_base_unlock(base);
	return count;
}

static int
take_most(struct et_count *count, bool clear)
{
	int most = count->most;
	count->most = clear ? 0 : most;
	return most;
}

int
event_base_get_max_events(struct event_base *base, unsigned which, int clear)
{
	et_base_lock(base);
	int most = (which & EVENT_BASE_COUNT_ACTIVE ? take_most(&base->active, clear) : 0) +
	           (which & EVENT_BASE_COUNT_ADDED ? take_most(&base->added, clear) : 0);
	et_base_unlock(base);
	return most;
}

struct walk {
	int (*visit)(struct event *ev, void *arg);
	void *arg;
	int result;
};

/* An event with any of `seen_states` has been visited already. */
static void
visit(struct walk *walk, struct event *ev, int seen_states)
{
	if (walk->result == 0 && !(ev->ev_state & seen_states))
		walk->result = walk->visit(ev, walk->arg);
}

static void
walk_list(struct walk *walk, struct event *first)
{
	for (struct event *ev = first; ev != NULL; ev = LIST_NEXT(ev, ev_link))
		visit(walk, ev, 0);
}

static void
walk_inserted(struct walk *walk, struct event_base *base)
{
	ET_FOREACH_FD(fd, &base->loop.fds)
		walk_list(walk, et_fdtable_slot(&base->loop.fds, fd)->watchers);
	walk_list(walk, LIST_FIRST(&base->early_writes));
	walk_list(walk, LIST_FIRST(&base->running_writes));
	walk_list(walk, LIST_FIRST(&base->without_fd));
	for (int number = 0; base->signal_events != NULL && number < ET_NSIG; number++)
		walk_list(walk, LIST_FIRST(&base->signal_events->by_number[number]));
}

static void
walk_timers(struct walk *walk, struct event_base *base, int seen_states)
{
	const struct et_timers *timers = &base->loop.timers;
	for (int position = ET_TIMERS_ROOT; position < ET_TIMERS_ROOT + timers->count; position++) {
		if (position != timers->hole)
			visit(walk, et_event_at(timers->heap[position].position), seen_states);
	}
	for (int i = 0; i < base->common_timeout_count; i++) {
		struct event *ev;
		TAILQ_FOREACH(ev, &base->common_timeouts[i]->events,
		              ev_timeout_pos.ev_next_with_common_timeout)
			visit(walk, ev, seen_states);
	}
}

static void
walk_active(struct walk *walk, struct event_base *base, int seen_states)
{
	for (int priority = 0; priority < base->npriorities; priority++) {
		struct event_callback *callback;
		TAILQ_FOREACH(callback, &base->active_queues[priority], evcb_active_next) {
			if (et_is_event(callback))
				visit(walk, et_event_of(callback), seen_states);
		}
	}
}

struct program_visitor {
	event_base_foreach_event_cb fn;
	void *arg;
};

static int
show_to_program(struct event *ev, void *arg)
{
	const struct program_visitor *visitor = arg;
	return visitor->fn(ev->ev_base, ev, visitor->arg);
}

int
event_base_foreach_event(struct event_base *base, event_base_foreach_event_cb fn, void *arg)
{
	if (base == NULL || fn == NULL)
		return -1;
	struct walk walk = { show_to_program, &(struct program_visitor){ fn, arg }, 0 };

	et_base_lock(base);
	walk_inserted(&walk, base);
	walk_timers(&walk, base, EVLIST_INSERTED);
	walk_active(&walk, base, EVLIST_ADDED);
	et_base_unlock(base);
	return walk.result;
}

static void
print_bits(FILE *out, int bits)
{
	static const struct {
		int bit;
		const char *word;
	} words[] = {
		{ EV_READ, " Read" },     { EV_WRITE, " Write" },     { EV_CLOSED, " EOF" },
		{ EV_SIGNAL, " Signal" }, { EV_TIMEOUT, " Timeout" }, { EV_PERSIST, " Persist" },
		{ EV_ET, " ET" }
	};
	for (size_t i = 0; i < ET_COUNT(words); i++)
		fputs(bits & words[i].bit ? words[i].word : "", out);
}

static void
print_identity(FILE *out, struct event *ev)
{
	fprintf(out, "  %p [%s %d", (void *)ev, ev->ev_events & EV_SIGNAL ? "sig" : "fd ",
	        (int)ev->ev_fd);
}

static int
print_added(struct event *ev, void *out)
{
	print_identity(out, ev);
	fputc(']', out);
	print_bits(out, ev->ev_events & ~EV_TIMEOUT);
	fputs(ev->ev_state & EVLIST_INTERNAL ? " Internal" : "", out);
	if (ev->ev_state & EVLIST_TIMEOUT) {
		struct timeval deadline = et_wall_time_of(ev->ev_base, et_deadline_of(ev));
		fprintf(out, " Timeout=%lld.%06d", (long long)deadline.tv_sec,
		        (int)deadline.tv_usec);
	}
	fputc('\n', out);
	return 0;
}

static int
print_active(struct event *ev, void *out)
{
	print_identity(out, ev);
	fprintf(out, ", priority=%d]", ev->ev_priority);
	print_bits(out, ev->ev_res & ~(EV_PERSIST | EV_ET));
	fputs(ev->ev_state & EVLIST_INTERNAL ? " active [Internal]\n" : " active\n", out);
	return 0;
}

void
event_base_dump_events(struct event_base *base, FILE *out)
{
	struct walk added = { print_added, out, 0 }, active = { print_active, out, 0 };

	et_base_lock(base);
	fputs("Inserted events:\n", out);
	walk_inserted(&added, base);
	walk_timers(&added, base, EVLIST_INSERTED);
	fputs("Active events:\n", out);
	walk_active(&active, base, 0);
	et_base_unlock(base);
}

struct fd_query {
	evutil_socket_t fd;
	short events;
};

static int
activate_if_asked(struct event *ev, void *arg)
{
	const struct fd_query *query = arg;
	if (ev->ev_fd != query->fd || ev->ev_state & EVLIST_INTERNAL)
		return 0;
	if (query->events & EV_TIMEOUT && ev->ev_kind == ET_SIGNAL)
		et_signal_activate(ev->ev_base, ev, EV_TIMEOUT, 1);
	else if (query->events & EV_TIMEOUT)
		et_activate(ev->ev_base, ev, EV_TIMEOUT);
	else if (ev->ev_events & query->events)
		et_activate(ev->ev_base, ev, ev->ev_events & query->events);
	return 0;
}

void
event_base_active_by_fd(struct event_base *base, evutil_socket_t fd, short events)
{
	struct fd_query query = { fd, events & (EV_IO | EV_TIMEOUT) };
	struct walk walk = { activate_if_asked, &query, 0 };

	et_base_lock(base);
	if (events & EV_TIMEOUT) {
		walk_timers(&walk, base, 0);
	} else if (fd >= 0) {
		walk_list(&walk, LIST_FIRST(&base->early_writes));
		walk_list(&walk, LIST_FIRST(&base->running_writes));
		walk_list(&walk, et_fdtable_watchers(&base->loop.fds, fd));
	}
	et_base_unlock(base);
}
