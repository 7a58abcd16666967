#include "event/tuning.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "event/observe/observer.h"
#include "event/policy.h"
#include "sys/env.h"
#include "sys/log.h"

enum { LARGEST_SETTING = 1000000 };

struct variable {
	const char *name;
	const char *forms;
	atomic_bool warned;
};

/* NULL if it is unset or empty. */
static const char *
value_of(const struct variable *variable)
{
	const char *value = et_env(variable->name);
	return value && value[0] != '\0' ? value : NULL;
}

/* Once for the process, however many bases it makes. */
static void
reject(struct variable *variable, int err)
{
	if (!atomic_exchange(&variable->warned, true))
		et_log(ET_LOG_WARN, err, "%s=%.200s is ignored; it takes %s", variable->name,
		       value_of(variable), variable->forms);
}

static bool
parse_number(const char *text, unsigned *number)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);
	if (text[0] < '0' || text[0] > '9' || *end != '\0' || value > LARGEST_SETTING)
		return false;
	*number = (unsigned)value;
	return true;
}

/* 0 if it is unset or bad. */
static unsigned
number_in(struct variable *variable)
{
	unsigned number = 0;
	if (value_of(variable) != NULL && !parse_number(value_of(variable), &number))
		reject(variable, 0);
	return number;
}

static int
apply_policy(struct event_base *base)
{
	static struct variable policy = {
		.name = "EVENTAIL_POLICY",
		.forms = "strict, drain, fair, or fair:N with N from 1 to 1000000 turns"
	};
	const char *value = value_of(&policy);
	unsigned patience = 0;

	if (value == NULL || evutil_ascii_strcasecmp(value, "strict") == 0)
		return 0;
	if (evutil_ascii_strcasecmp(value, "drain") == 0)
		return et_policy_set(base, EVENTAIL_POLICY_DRAIN, 0);
	if (evutil_ascii_strcasecmp(value, "fair") == 0 ||
	    (evutil_ascii_strncasecmp(value, "fair:", strlen("fair:")) == 0 &&
	     parse_number(value + strlen("fair:"), &patience) && patience > 0))
		return et_policy_set(base, EVENTAIL_POLICY_FAIR, patience);
	reject(&policy, 0);
	return 0;
}

static int
apply_stats(struct event_base *base)
{
	static struct variable stats = { .name = "EVENTAIL_STATS",
		                         .forms = "whole seconds from 1 to 1000000, or 0 for off" };
	unsigned seconds = number_in(&stats);
	if (seconds == 0)
		return 0;
	if (eventail_base_enable_stats(base, true) < 0)
		return -ENOMEM;
	base->observer->report_every_ns = seconds * ET_NS_PER_S;
	base->observer->reported_at = et_clock_ns(ET_CLOCK_PRECISE);
	return 0;
}

static int
apply_slow_log(struct event_base *base)
{
	static struct variable slow = {
		.name = "EVENTAIL_SLOW_MS",
		.forms = "whole milliseconds from 1 to 1000000, or 0 for off"
	};
	unsigned ms = number_in(&slow);
	return ms > 0 && eventail_base_log_slow(base, ms) < 0 ? -ENOMEM : 0;
}

static int
apply_trace(struct event_base *base)
{
	static struct variable file = { .name = "EVENTAIL_TRACE",
		                        .forms = "the path of a regular file to write" };
	static struct variable size = { .name = "EVENTAIL_TRACE_MB",
		                        .forms = "whole MiB from 1 to 1000000" };
	if (value_of(&file) == NULL ||
	    eventail_base_trace(base, value_of(&file), number_in(&size)) == 0)
		return 0;
	if (errno == ENOMEM)
		return -ENOMEM;
	reject(&file, errno);
	return 0;
}

int
et_tune_from_environment(struct event_base *base)
{
	base->streams.batch_receives = et_env_switch("EVENTAIL_IO_URING_RECEIVES");
	base->streams.batch_sends =
		base->streams.batch_receives || et_env_switch("EVENTAIL_IO_URING");
	bool failed = apply_policy(base) || apply_stats(base) || apply_slow_log(base) ||
	              apply_trace(base);
	return failed ? -ENOMEM : 0;
}
