/* Counts, foreach and dump. */
#include <signal.h>
#include <stdlib.h>

#include "actors.h"

enum {
	ADDED = EVENT_BASE_COUNT_ADDED,
	ACTIVE = EVENT_BASE_COUNT_ACTIVE,
	VIRTUAL = EVENT_BASE_COUNT_VIRTUAL
};

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

TEST(added_counts_states_and_flags_sum)
{
	ck_assert_int_eq(count_of(ADDED | ACTIVE | VIRTUAL), 0);
	struct event *ev = added("a", quiet_socket(NULL), EV_READ, NULL);
	ck_assert_int_eq(count_of(ADDED), 1);
	OK(event_add(ev, MS(10)));
	OK(event_add(ev, MS(20)));
	ck_assert_int_eq(count_of(ADDED), 2);
	activate_self(ev);
	activate_self(ev);
	ck_assert_int_eq(count_of(ADDED), 3);
	ck_assert_int_eq(count_of(ACTIVE), 1);
	ck_assert_int_eq(count_of(VIRTUAL), 0);
	ck_assert_int_eq(count_of(ADDED | ACTIVE | VIRTUAL), 4);
	ck_assert_int_eq(count_of(0), 0);
	LOOP_GIVES(0, 1, "a");
	ck_assert_int_eq(count_of(ADDED | ACTIVE), 0);
}
END_TEST

TEST(finalizers_count_and_housekeeping_does_not)
{
	added("signal", SIGUSR1, EV_SIGNAL, NULL);
	timer("common", event_base_init_common_timeout(base, MS(5)));
	OK(event_finalize(0, actor("a", -1, 0), tell_finalized));
	ck_assert_int_eq(count_of(ADDED), 3);
}
END_TEST

TEST(high_water_marks_stay_until_cleared_to_zero)
{
	timer("timer", MS(10));
	active_at("a", 0);
	active_at("b", 0);
	LOOP_GIVES(ONE_TURN, 0, "a b");
	ck_assert_int_eq(event_base_get_max_events(base, ADDED | ACTIVE | VIRTUAL, 0), 5);
	ck_assert_int_eq(event_base_get_max_events(base, ADDED, 1), 3);
	ck_assert_int_eq(event_base_get_max_events(base, ADDED, 0), 0);
	ck_assert_int_eq(event_base_get_max_events(base, ACTIVE, 1), 2);
	active_at("c", 0);
	ck_assert_int_eq(event_base_get_max_events(base, ADDED, 0), 2);
	ck_assert_int_eq(event_base_get_max_events(base, ACTIVE, 0), 1);
}
END_TEST

static int
name_event(const struct event_base *its_base, const struct event *ev, void *stop_at)
{
	ck_assert_ptr_eq(its_base, base);
	if (!(ev->ev_evcallback.evcb_flags & EVLIST_INTERNAL))
		tell_finalized(NULL, event_get_callback_arg(ev));
	return ev == stop_at ? 42 : 0;
}

TEST(foreach_visits_each_added_or_active_event_once)
{
	active_at("active", 0);
	activate_self(timer("common", event_base_init_common_timeout(base, MS(5))));
	activate_self(timer("timer", MS(5)));
	struct event *signal = added("signal", SIGUSR1, EV_SIGNAL, MS(5));
	activate_self(added("io", quiet_socket(NULL), EV_READ | EV_WRITE, MS(5)));
	OK(event_del(timer("deleted", MS(1))));
	actor("idle", -1, 0);
	OK(event_base_foreach_event(base, name_event, NULL));
	STORY_IS("~io ~signal ~timer ~common ~active");
	ck_assert_int_eq(event_base_foreach_event(base, name_event, signal), 42);
	STORY_IS("~io ~signal");
	REFUSED(event_base_foreach_event(NULL, name_event, NULL));
}
END_TEST

TEST_OURS(foreach_visits_an_io_event_that_has_no_descriptor)
{
	added("a", -1, EV_READ, MS(5));
	OK(event_base_foreach_event(base, name_event, NULL));
	STORY_IS("~a");
}
END_TEST

/* Adds the dump's lines to the story, but for those of housekeeping. */
static void
tell_dump(void)
{
	char line[200];
	FILE *dump = tmpfile();
	event_base_dump_events(base, dump);
	rewind(dump);
	while (fgets(line, sizeof line, dump) != NULL)
		if (strstr(line, "Internal") == NULL)
			note("%s", line);
	fclose(dump);
}

TEST(dump_keeps_its_format)
{
	struct timeval now;
	evutil_gettimeofday(&now, NULL);
	OK(event_base_priority_init(base, 3));
	int fd = quiet_socket(NULL);
	void *io = added("", fd, EV_READ | EV_WRITE | EV_CLOSED | EV_PERSIST | EV_ET, US(5000001));
	void *signal = added("", SIGUSR1, EV_SIGNAL | EV_PERSIST, NULL);
	void *common = timer("", event_base_init_common_timeout(base, MS(1500)));
	void *by_hand = waiting_at("", 2);
	event_active(io, ANY_STATE, 1);
	event_active(signal, EV_SIGNAL, 1);
	event_active(by_hand, 0, 1);

	note("Inserted events:\n");
	note("  %p [fd  %d] Read Write EOF Persist ET Timeout=%lld.000001\n", io, fd,
	     now.tv_sec + 5LL);
	note("  %p [sig %d] Signal Persist\n", signal, SIGUSR1);
	note("  %p [fd  -1] Timeout=%lld.500000\n", common, now.tv_sec + 1LL);
	note("Active events:\n");
	note("  %p [fd  %d, priority=1] Read Write EOF Signal Timeout active\n", io, fd);
	note("  %p [sig %d, priority=1] Signal active\n", signal, SIGUSR1);
	note("  %p [fd  -1, priority=2] active\n", by_hand);
	char *expected = strdup(story());
	tell_dump();
	STORY_IS(expected);
	free(expected);
}
END_TEST
