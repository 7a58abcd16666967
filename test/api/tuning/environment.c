#include <stdlib.h>
#include <string.h>

#include <eventail.h>

#include "support/loop.h"
#include "support/memory.h"

TEST_FIXTURE(fake_time_start, base_tear_down)

static void
take_20_ms(evutil_socket_t fd, short what, void *arg)
{
	fake_time_advance_us(20000);
}

static const struct {
	const char *value;
	enum eventail_policy policy;
} policies[] = {
	{ "", EVENTAIL_POLICY_STRICT },      { "strict", EVENTAIL_POLICY_STRICT },
	{ "drain", EVENTAIL_POLICY_DRAIN },  { "Fair", EVENTAIL_POLICY_FAIR },
	{ "fair:30", EVENTAIL_POLICY_FAIR },
};

TEST_OURS_EACH(the_policy_can_come_from_the_environment, COUNT(policies))
{
	setenv("EVENTAIL_POLICY", policies[_i].value, 1);
	base_set_up();
	ck_assert_int_eq(eventail_base_get_policy(base), policies[_i].policy);
	ck_assert_str_eq(logged(), "");
}

TEST_OURS(a_base_may_ignore_the_environment)
{
	setenv("EVENTAIL_POLICY", "drain", 1);
	struct event_config *config = event_config_new();
	event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
	base = event_base_new_with_config(config);
	event_config_free(config);
	ck_assert_int_eq(eventail_base_get_policy(base), EVENTAIL_POLICY_STRICT);
}

static const struct {
	const char *name, *value, *forms;
} mistakes[] = {
	{ "EVENTAIL_POLICY", "fast\nforged line", "strict, drain, fair" },
	{ "EVENTAIL_POLICY", "fair:0", "fair:N" },
	{ "EVENTAIL_POLICY", "fair:", "fair:N" },
	{ "EVENTAIL_SLOW_MS", "5ms", "whole milliseconds" },
	{ "EVENTAIL_SLOW_MS", "-5", "whole milliseconds" },
	{ "EVENTAIL_SLOW_MS", "99999999999999999999999", "whole milliseconds" },
	{ "EVENTAIL_STATS", "yes", "whole seconds" },
	{ "EVENTAIL_TRACE", "/dev/null/trace",
	  ON_WINDOWS ? "regular file to write: " : "regular file to write: Not a directory" },
};

TEST_OURS_EACH(a_bad_value_gets_one_warning_and_the_default, COUNT(mistakes))
{
	setenv(mistakes[_i].name, mistakes[_i].value, 1);
	base_set_up();
	event_base_free(event_base_new());
	event_base_once(base, -1, EV_TIMEOUT, take_20_ms, NULL, NULL);
	event_base_dispatch(base);

	const char *log = logged();
	ck_assert_ptr_nonnull(strstr(log, mistakes[_i].name));
	ck_assert_ptr_nonnull(strstr(log, mistakes[_i].forms));
	ck_assert_str_eq(strchr(log, '\n'), "\n");
	ck_assert_int_eq(eventail_base_get_policy(base), EVENTAIL_POLICY_STRICT);
}

TEST_OURS(the_slow_log_can_come_from_the_environment)
{
	setenv("EVENTAIL_SLOW_MS", "19", 1);
	base_set_up();
	event_base_once(base, -1, EV_TIMEOUT, take_20_ms, NULL, NULL);
	event_base_dispatch(base);
	ck_assert_ptr_nonnull(strstr(logged(), " ran 20.0 ms"));
}

TEST_OURS(statistics_are_logged_at_the_interval_and_at_the_end)
{
	setenv("EVENTAIL_STATS", "2", 1);
	base_set_up();
	event_base_once(base, -1, EV_TIMEOUT, take_20_ms, NULL, MS(1000));
	event_base_dispatch(base);
	ck_assert_str_eq(logged(), "");

	run_for_ms(1000);
	ck_assert_str_eq(logged(),
	                 "msg: base 1: 2 polls in 2000.000 ms, 1 callbacks in 20.000 ms\n"
	                 "msg: base 1 priority 0: 1 callbacks in 20.000 ms, longest 20.000 ms, "
	                 "longest wait 0.000 ms, passed over 0 turns\n");
	base_tear_down();
	ck_assert_ptr_nonnull(strstr(logged(), "2 callbacks"));
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
static bool
run_an_observed_base(void)
{
	struct event_base *own = event_base_new();
	bool finished = own != NULL &&
	                event_base_once(own, -1, EV_TIMEOUT, take_20_ms, NULL, NULL) == 0 &&
	                event_base_dispatch(own) == 1;
	if (own != NULL)
		event_base_free(own);
	return finished;
}

TEST_OURS(observation_survives_each_refused_allocation)
{
	setenv("EVENTAIL_POLICY", "fair", 1);
	setenv("EVENTAIL_SLOW_MS", "1", 1);
	setenv("EVENTAIL_STATS", "1", 1);
	refuse_each_allocation(run_an_observed_base);
}
#endif
