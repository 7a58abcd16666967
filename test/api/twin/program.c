/* The frame of every twin program. The bystander is a timer that adds itself again, either with no
 * delay, so that it marks the end of each turn in the actors' traces, or with a long one, so that
 * the loop comes to rest first. The fake clock moves only in a poll that finds nothing, so no
 * timeout falls due in the same turn as data. Nothing depends on real time or on another thread. */
#include "program.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>

#include "allowed.h"
#include "support/loop.h"

enum { MOST_ACTORS = 3, MOST_BYSTANDER_RUNS = 40 };

static struct actor director, actors[MOST_ACTORS];
static struct event *bystander;
static unsigned features;
static int actor_count, runs, last_run;

bool
uses(enum feature feature)
{
	return (features & feature) != 0;
}

int
roll(struct actor *actor, int sides)
{
	return (int)random_below(&actor->dice, sides);
}

bool
one_in(struct actor *actor, int times)
{
	return roll(actor, times) == 0;
}

void
record(struct actor *actor, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fputc(' ', actor->trace);
	vfprintf(actor->trace, format, arguments);
	va_end(arguments);
}

int
bystander_runs(void)
{
	return runs;
}

void
disturb_loop(struct actor *actor)
{
	switch (roll(actor, 3)) {
	case 0:
		record(actor, "loopbreak");
		event_base_loopbreak(base);
		break;
	case 1:
		record(actor, "loopcontinue");
		event_base_loopcontinue(base);
		break;
	default:
		record(actor, "loopexit");
		event_base_loopexit(base, NULL);
	}
}

static void
let_all_act(const char *occasion)
{
	for (int i = 0; i < actor_count; i++)
		actors[i].role->act(&actors[i], occasion);
}

static void
on_bystander(evutil_socket_t fd, short what, void *unused)
{
	char occasion[32];
	snprintf(occasion, sizeof occasion, "BYSTANDER%d", ++runs);
	let_all_act(occasion);
	if (runs == last_run) {
		event_base_loopbreak(base);
		return;
	}
	bool sleeps = !uses(BUSY_BYSTANDER) || one_in(&director, 6);
	for (int i = 0; sleeps && uses(BUSY_BYSTANDER) && i < actor_count; i++)
		record(&actors[i], "pause");
	event_add(bystander, MS(sleeps ? PAUSE_MS : 0));
}

static void
choose_features(unsigned offered)
{
	int share = 3 + roll(&director, 6);
	const char *mask = getenv("TWIN_MASK");
	if (mask != NULL)
		offered &= strtoul(mask, NULL, 0);
	features = 0;
	for (unsigned feature = 1; feature < EVERY_FEATURE; feature <<= 1)
		if (roll(&director, 10) < (feature & (OUTPUT | BUSY_BYSTANDER) ? 8 : share))
			features |= feature & offered;
	/* These cut a turn short, and which streams it had served by then is not promised. */
	if (uses(LOOP_BREAKS | DISPATCH_LIMITS))
		features &= ~CROWDS;
	/* A write that is tried on a full socket takes a place in its queue. */
	if (uses(DISPATCH_LIMITS | PRIORITIES | LOOP_BREAKS) && allowed(UNPOLLED_WRITES))
		features &= ~STALLS;
}

static void
make_base(void)
{
	struct event_config *config = event_config_new();
	int levels = uses(PRIORITIES) ? 2 + roll(&director, 3) : 1;
	record(&director, "levels=%d", levels);
	if (uses(BASE_FLAGS)) {
		/* Not PRECISE_TIMER, whose timerfd the fake clock cannot move. */
		static const int choices[] = { EVENT_BASE_FLAG_NOLOCK,
			                       EVENT_BASE_FLAG_NO_CACHE_TIME,
			                       EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST };
		int flag = choices[roll(&director, COUNT(choices))];
		record(&director, "base_flag=%#x", flag);
		event_config_set_flag(config, flag);
	}
	if (uses(DISPATCH_LIMITS)) {
		int callbacks = 1 + roll(&director, 3), from = roll(&director, levels);
		record(&director, "max_callbacks=%d,from_level=%d", callbacks, from);
		event_config_set_max_dispatch_interval(config, NULL, callbacks, from);
	}
	base = event_base_new_with_config(config);
	event_config_free(config);
	ck_assert_int_eq(event_base_priority_init(base, levels), 0);
}

static void
start_bystander(void)
{
	bystander = evtimer_new(base, on_bystander, NULL);
	if (uses(PRIORITIES) && one_in(&director, 2))
		event_priority_set(bystander, roll(&director, event_base_get_npriorities(base)));
	record(&director, "bystander_level=%d", event_get_priority(bystander));
	runs = 0;
	last_run = 4 + roll(&director, MOST_BYSTANDER_RUNS - 4);
	event_add(bystander, MS(uses(BUSY_BYSTANDER) ? 0 : PAUSE_MS));
}

static void
run_loop(void)
{
	static const char *const names[] = { "", "ONCE", "NONBLOCK", "ONCE|NONBLOCK" };
	while (runs < last_run) {
		int flags = uses(LOOP_FLAGS) ? roll(&director, 8) : 0;
		for (int i = 0; i < actor_count; i++)
			record(&actors[i], "loop(%s%s)", names[flags % 4],
			       flags & EVLOOP_NO_EXIT_ON_EMPTY ? "|NO_EXIT" : "");
		ck_assert_int_eq(event_base_loop(base, flags), 0);
		let_all_act("RETURNED");
	}
}

void
play_program(uint64_t seed, FILE *trace, const struct role *role, unsigned offered)
{
	char *texts[MOST_ACTORS];
	size_t lengths[MOST_ACTORS];
	signal(SIGPIPE, on_reference() && allowed(NO_SIGPIPE) ? SIG_IGN : SIG_DFL);
	fake_time_start();
	director = (struct actor){ .dice = seed * 0x9e3779b97f4a7c15, .trace = trace };
	fprintf(trace, "seed=%d", (int)seed);
	choose_features(offered);
	make_base();
	start_bystander();

	int count = actor_count = uses(CROWDS) ? MOST_ACTORS : 1;
	for (int i = 0; i < count; i++) {
		actors[i] = (struct actor){ role, director.dice + roll(&director, INT32_MAX),
			                    open_memstream(&texts[i], &lengths[i]), NULL };
		role->start(&actors[i]);
	}
	run_loop();

	for (int i = 0; i < count; i++)
		role->stop(&actors[i]);
	event_free(bystander);
	/* libevent leaks a freed stream whose deferred callback has not run. */
	while (event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE) > 0)
		event_base_loop(base, EVLOOP_NONBLOCK);
	event_base_free(base);
	for (int i = 0; i < count; i++) {
		role->finish(&actors[i]);
		fclose(actors[i].trace);
		fputs(texts[i], trace);
		free(texts[i]);
	}
	fputc('\n', trace);
	fake_time_stop();
}
