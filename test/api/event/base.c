/* What a base holds, and what freeing it does. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "actors.h"

TEST_FIXTURE(capture_log, base_tear_down)

static void
use_every_kind_of_descriptor(void)
{
	use_flags(EVENT_BASE_FLAG_PRECISE_TIMER);
	added("signal", SIGUSR1, EV_SIGNAL, NULL);
	timer("timer", US(1500));
	LOOP_GIVES(EVLOOP_ONCE, 0, "timer");
}

TEST(own_descriptors_close_on_exec)
{
	bool inherited[64];
	for (int fd = 0; fd < COUNT(inherited); fd++)
		inherited[fd] = fcntl(fd, F_GETFD) == 0;
	use_every_kind_of_descriptor();
	for (int fd = 0; fd < COUNT(inherited); fd++)
		ck_assert_int_eq(fcntl(fd, F_GETFD) == 0, inherited[fd]);
}
END_TEST

TEST(free_closes_own_descriptors)
{
	int before = open_descriptors();
	use_every_kind_of_descriptor();
	base_tear_down();
	ck_assert_int_eq(open_descriptors(), before);
}
END_TEST

TEST(free_removes_events_without_running_them)
{
	base_set_up();
	int fd = readable_socket(NULL);
	struct event *events[] = {
		added("io", fd, EV_READ | EV_PERSIST, MS(5)),
		added("no fd", -1, EV_READ, MS(5)),
		added("signal", SIGUSR1, EV_SIGNAL, NULL),
		timer("timer", MS(0)),
		timer("common", event_base_init_common_timeout(base, MS(5))),
		active_at("active", 0),
	};
	OK(event_base_once(base, fd, EV_READ, tell, "once", NULL));
	OK(event_base_once(base, -1, EV_TIMEOUT, tell, "now", NULL));
	OK(event_base_loopexit(base, MS(5)));
	base_tear_down();
	STORY_IS("");
	for (int i = 0; i < COUNT(events); i++)
		ck_assert_int_eq(events[i]->ev_evcallback.evcb_flags, EVLIST_INIT);
	ck_assert_int_ge(fcntl(fd, F_GETFD), 0);
	LOG_IS_EMPTY();
}
END_TEST

TEST(free_is_silent_about_descriptors_already_closed)
{
	base_set_up();
	int fd = quiet_socket(NULL);
	added("io", fd, EV_READ, NULL);
	close(fd);
	base_tear_down();
	LOG_IS_EMPTY();
}
END_TEST

TEST(bases_are_independent)
{
	base_set_up();
	struct event_base *first = base;
	int fd = readable_socket(NULL);
	added("first", fd, EV_READ, NULL);
	base_set_up();
	added("second", fd, EV_READ, NULL);
	LOOP_GIVES(0, 1, "second");
	base_tear_down();
	base = first;
	LOOP_GIVES(0, 1, "first");
}
END_TEST

TEST_OURS_EACH(lack_of_descriptors_fails_creation_or_leaves_a_working_base, 4)
{
	int spare[3];
	for (int i = 0; i < _i; i++)
		spare[i] = dup(STDERR_FILENO);
	int before = open_descriptors() - _i;
	exhaust_descriptors();
	for (int i = 0; i < _i; i++)
		close(spare[i]);

	struct event_config *config = event_config_new();
	OK(event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER));
	base = event_base_new_with_config(config);
	event_config_free(config);
	if (base == NULL) {
		LOG_HAS("warn: ");
	} else {
		timer("timer", US(100));
		LOOP_GIVES(0, 1, "timer");
		if (event_add(actor("signal", SIGUSR1, EV_SIGNAL), NULL) == 0) {
			raise(SIGUSR1);
			LOOP_GIVES(0, 1, "signal");
		}
	}
	base_tear_down();
	release_descriptors();
	ck_assert_int_eq(open_descriptors(), before);
}
END_TEST
