/* Making a base: methods, features and the environment. */
#include <poll.h>
#include <stdlib.h>

#include "actors.h"

static const char *const switches[] = { "EVENT_NOEPOLL",  "EVENT_NOPOLL", "EVENT_NOSELECT",
	                                "EVENT_NOKQUEUE", "EVENT_NOAFD",  "EVENT_NOWIN32" };

static void
set_up(void)
{
	for (int i = 0; i < COUNT(switches); i++)
		unsetenv(switches[i]);
	capture_log();
}

TEST_FIXTURE(set_up, base_tear_down)

static const struct {
	const char *name;
	int features;
} methods[] = {
#ifdef _WIN32
	{ "afd", EV_FEATURE_O1 | EV_FEATURE_EARLY_CLOSE },
	{ "win32", 0 },
#else
#ifdef EVENT__HAVE_KQUEUE
	{ "kqueue", EV_FEATURE_ET | EV_FEATURE_O1 | EV_FEATURE_FDS },
#endif
#ifdef EVENT__HAVE_SYS_EPOLL_H
	{ "epoll", EV_FEATURE_ET | EV_FEATURE_O1 | EV_FEATURE_EARLY_CLOSE },
#endif
#ifdef POLLRDHUP
	{ "poll", EV_FEATURE_FDS | EV_FEATURE_EARLY_CLOSE },
#else
	{ "poll", EV_FEATURE_FDS },
#endif
	{ "select", EV_FEATURE_FDS },
#endif
};

TEST(version_is_that_of_the_headers)
{
	ck_assert_str_eq(event_get_version(), "2.1.12-stable");
	ck_assert_str_eq(event_get_version(), LIBEVENT_VERSION);
	ck_assert_uint_eq(event_get_version_number(), 0x02010c00);
	ck_assert_uint_eq(event_get_version_number(), LIBEVENT_VERSION_NUMBER);
}
END_TEST

TEST(methods_are_listed_best_first)
{
	setenv("EVENT_NOEPOLL", "1", 1);
	const char **names = event_get_supported_methods();
	for (int i = 0; i < COUNT(methods); i++)
		ck_assert_str_eq(names[i], methods[i].name);
	ck_assert_ptr_null(names[COUNT(methods)]);
}
END_TEST

TEST_EACH(best_method_not_avoided_is_chosen, COUNT(methods))
{
	struct event_config *config = event_config_new();
	for (int i = 0; i < _i; i++)
		OK(event_config_avoid_method(config, methods[i].name));
	use_config(config);
	ck_assert_str_eq(event_base_get_method(base), methods[_i].name);
	ck_assert_int_eq(event_base_get_features(base), methods[_i].features);
	LOG_IS_EMPTY();
}
END_TEST

LINUX_ONLY(choosing_epoll, "epoll")
#ifdef EVENT__HAVE_SYS_EPOLL_H
TEST(avoiding_takes_an_exact_name_and_copies_it)
{
	char name[] = "EPOLL";
	struct event_config *config = event_config_new();
	OK(event_config_avoid_method(config, name));
	OK(event_config_avoid_method(config, "epol"));
	OK(event_config_avoid_method(config, "kqueue"));
	strcpy(name, "epoll");
	use_config(config);
	ck_assert_str_eq(event_base_get_method(base), "epoll");
}
END_TEST
#endif

TEST(kqueue_is_avoided_by_its_variable)
{
	setenv("EVENT_NOKQUEUE", "", 1);
	use_flags(0);
	ck_assert_str_ne(event_base_get_method(base), "kqueue");
}
END_TEST

TEST(avoiding_every_method_warns_and_gives_no_base)
{
	struct event_config *config = event_config_new();
	for (int i = 0; i < COUNT(methods); i++)
		OK(event_config_avoid_method(config, methods[i].name));
	int before = open_descriptors();
	ck_assert_ptr_null(event_base_new_with_config(config));
	LOG_HAS("warn: event_base_new");
	ck_assert_int_eq(open_descriptors(), before);
	event_config_free(config);
}
END_TEST

TEST(required_features_replace_earlier_ones)
{
	struct event_config *config = event_config_new();
	OK(event_config_avoid_method(config, "kqueue"));
	OK(event_config_require_features(config, EV_FEATURE_ET | EV_FEATURE_FDS));
	ck_assert_ptr_null(event_base_new_with_config(config));
	OK(event_config_require_features(config, ON_WINDOWS ? EV_FEATURE_O1 : EV_FEATURE_FDS));
	use_config(config);
	ck_assert_str_eq(event_base_get_method(base), ON_WINDOWS ? "afd" : "poll");
}
END_TEST

#ifdef EVENT__HAVE_SYS_EPOLL_H
TEST(flags_accumulate)
{
	setenv("EVENT_NOEPOLL", "1", 1);
	struct event_config *config = event_config_new();
	OK(event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV));
	OK(event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST));
	OK(event_config_set_flag(config, EVENT_BASE_FLAG_STARTUP_IOCP));
	OK(event_config_set_num_cpus_hint(config, 4));
	use_config(config);
	ck_assert_str_eq(event_base_get_method(base), "epoll (with changelist)");
}
END_TEST
#endif

TEST(null_config_means_defaults_and_takes_no_settings)
{
	REFUSED(event_config_set_flag(NULL, EVENT_BASE_FLAG_NOLOCK));
	REFUSED(event_config_require_features(NULL, EV_FEATURE_ET));
	REFUSED(event_config_set_num_cpus_hint(NULL, 1));
	base = event_base_new_with_config(NULL);
	ck_assert_str_eq(event_base_get_method(base), methods[0].name);
}
END_TEST

#ifdef EVENT__HAVE_SYS_EPOLL_H
TEST(variables_count_even_when_empty_and_are_read_for_each_base)
{
	for (int i = 0; i < COUNT(methods); i++) {
		use_flags(0);
		ck_assert_str_eq(event_base_get_method(base), methods[i].name);
		setenv(switches[i], "", 1);
	}
	ck_assert_ptr_null(event_base_new());
	unsetenv("EVENT_NOEPOLL");
	use_flags(0);
	ck_assert_str_eq(event_base_get_method(base), "epoll");
}
END_TEST

TEST(changelist_variable_obeys_ignore_env)
{
	setenv("EVENT_EPOLL_USE_CHANGELIST", "", 1);
	use_flags(0);
	ck_assert_str_eq(event_base_get_method(base), "epoll (with changelist)");
	ck_assert_int_eq(event_base_get_features(base), methods[0].features);
	use_flags(EVENT_BASE_FLAG_IGNORE_ENV);
	ck_assert_str_eq(event_base_get_method(base), "epoll");
}
END_TEST
#endif

TEST(avoiding_epoll_covers_its_changelist_variant)
{
	SKIP_ON_WINDOWS("epoll");
	struct event_config *config = event_config_new();
	OK(event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST));
	OK(event_config_avoid_method(config, "epoll"));
	OK(event_config_avoid_method(config, "kqueue"));
	use_config(config);
	ck_assert_str_eq(event_base_get_method(base), "poll");
}
END_TEST

#ifdef EVENT__HAVE_SYS_EPOLL_H
TEST(method_is_shown_on_request_despite_ignore_env)
{
	setenv("EVENT_SHOW_METHOD", "", 1);
	use_flags(EVENT_BASE_FLAG_IGNORE_ENV);
	const char *line = logged();
	ck_assert_ptr_eq(strstr(line, "msg: "), line);
	ck_assert_ptr_nonnull(strstr(line, "using: epoll"));
	ck_assert_int_eq(strstr(line, "Eventail") == NULL, on_reference());
}
END_TEST
#endif
