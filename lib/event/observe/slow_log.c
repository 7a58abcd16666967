/* The log of callbacks that run long or wait long. */
#include <inttypes.h>
#include <stdio.h>

#include "event/observe/observer.h"
#include "sys/log.h"

enum { SLOW_LINES_PER_SECOND = 5 };

int
eventail_base_log_slow(struct event_base *base, unsigned threshold_ms)
{
	et_base_lock(base);
	struct et_observer *observer = et_observer_of(base);
	if (observer != NULL) {
		observer->slow_ns = threshold_ms * ET_NS_PER_MS;
		et_observer_update(base);
	}
	et_base_unlock(base);
	return observer ? 0 : -1;
}

static void
log_within_budget(struct et_log_budget *budget, const struct et_run *run, const char *verb,
                  int64_t ns)
{
	if (run->ended - budget->second_began >= ET_NS_PER_S) {
		budget->second_began = run->ended;
		budget->lines = 0;
	}
	if (budget->lines == SLOW_LINES_PER_SECOND) {
		budget->left_out++;
		return;
	}
	char left_out[64] = "";
	if (budget->left_out > 0)
		snprintf(left_out, sizeof left_out, "; %" PRIu64 " more were not logged",
		         budget->left_out);
	et_warn("slow: %s %s %s ms (fd %d, priority %d, base %u)%s", run->blamed->name, verb,
	        et_in_ms(ns, 1).text, run->fd, run->priority, run->observer->number, left_out);
	budget->lines++;
	budget->left_out = 0;
}

/* One slow callback makes many events wait, so the two kinds of line have separate budgets. */
void
et_log_if_slow(struct et_observer *observer, const struct et_run *run, int64_t slow_ns)
{
	if (run->waited > slow_ns)
		log_within_budget(&observer->slow_waits, run, "waited", run->waited);
	if (run->ended - run->began > slow_ns)
		log_within_budget(&observer->slow_runs, run, "ran", run->ended - run->began);
}

/* Which of the program's functions a bufferevent will call is not known until it runs. */
void
et_log_starved(struct et_observer *observer, const struct et_starved *starved)
{
	const struct et_symbol *symbol = et_symbol_of(&observer->symbols, starved->callee.fn);
	et_warn("slow: %s has waited %s ms so far (fd %d, priority %d, base %u)",
	        symbol->in_program ? symbol->name : "a callback", et_in_ms(starved->waited, 1).text,
	        (int)starved->callee.fd, starved->priority, observer->number);
}
