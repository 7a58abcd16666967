/* The descriptor table, on a poller that only notes what it is told. */
#include "loop/fdtable.h"

#include <errno.h>
#include <string.h>

#include "support/story.h"
#include "support/test.h"

enum { FDS = 64 };

static struct et_fdtable table;
static struct et_change entries[FDS]; /* The last change that the poller took for each. */
static int errors[FDS];               /* What it gives for an add. */
static bool poller_opens;

static struct et_poller *
open_poller(unsigned flags)
{
	memset(entries, 0, sizeof entries);
	errno = EMFILE;
	return poller_opens ? (struct et_poller *)entries : NULL;
}

static void
close_poller(struct et_poller *poller)
{
	note("close");
}

static int
update_poller(struct et_poller *poller, const struct et_change *change)
{
	unsigned mask = change->new_mask;
	note("%d:%s%s%s%s", change->fd, mask & ET_IN ? "r" : "", mask & ET_OUT ? "w" : "",
	     mask & ET_EDGE ? "e" : "", mask ? "" : "-");
	if (mask != 0 && errors[change->fd] != 0)
		return errors[change->fd];
	entries[change->fd] = *change;
	return 0;
}

static struct et_backend backend = {
	.name = "fake", .open = open_poller, .close = close_poller, .update = update_poller
};

static void
on_ready(void *owner, struct et_fd *slot, unsigned mask)
{
	note("ready(%d)", et_fdtable_fd_of(&table, slot));
}

static void
on_refused(void *owner, int fd, int err)
{
	ck_assert_int_eq(err, errors[fd]);
	note("refused(%d)", fd);
}

static void
set_up(void)
{
	static const struct et_front_end front_end = { .ready = on_ready, .refused = on_refused };
	backend.features = ET_FEATURE_EDGE | ET_FEATURE_CONSTANT_TIME;
	poller_opens = true;
	ck_assert_int_eq(et_fdtable_open(&table, &backend, 0, &front_end, NULL), 0);
	for (int fd = 0; fd < FDS; fd++)
		ck_assert_int_eq(et_fdtable_reserve(&table, fd), 0);
}

static void
tear_down(void)
{
	et_fdtable_close(&table);
}

TEST_FIXTURE(set_up, tear_down)

#define ASSERT_STORY(text) ck_assert_str_eq(story(), text)

static const char *
flush(void)
{
	et_fdtable_flush(&table);
	return story();
}

#define FLUSH_TELLS(text) ck_assert_str_eq(flush(), text)

static void
watch(int fd, unsigned mask)
{
	ck_assert_int_eq(et_fdtable_set(&table, fd, mask), 0);
	story();
}

static void
report(int fd, uint32_t generation)
{
	et_fdtable_report(&table, &(struct et_ready){ fd, generation, ET_IN });
}

TEST(queued_changes_go_once_each_in_the_order_of_the_first)
{
	et_fdtable_queue(&table, 9, ET_IN, false);
	et_fdtable_queue(&table, 4, ET_OUT, false);
	et_fdtable_queue(&table, 9, ET_IN | ET_OUT, false);
	ASSERT_STORY("");
	ck_assert_int_eq(table.watched, 2);
	FLUSH_TELLS("9:rw 4:w");
	ck_assert(!et_fdtable_has_changes(&table));
}
END_TEST

TEST(changes_that_cancel_out_cost_nothing_without_a_refresh)
{
	watch(5, ET_IN);
	et_fdtable_queue(&table, 5, 0, false);
	et_fdtable_queue(&table, 5, ET_IN, false);
	FLUSH_TELLS("");
	et_fdtable_queue(&table, 5, 0, false);
	et_fdtable_queue(&table, 5, ET_IN, true);
	FLUSH_TELLS("5:r");
	ck_assert(entries[5].in_doubt);
}
END_TEST

TEST(one_descriptor_can_be_flushed_ahead_of_the_rest)
{
	et_fdtable_queue(&table, 5, ET_IN, true);
	et_fdtable_queue(&table, 6, ET_IN, true);
	et_fdtable_flush_fd(&table, 6);
	ASSERT_STORY("6:r");
	FLUSH_TELLS("5:r");
}
END_TEST

TEST(refused_set_changes_nothing)
{
	watch(5, ET_IN);
	errors[5] = -ENOSPC;
	ck_assert_int_eq(et_fdtable_set(&table, 5, ET_OUT), -ENOSPC);
	report(5, entries[5].generation);
	FLUSH_TELLS("5:w ready(5)");
	ck_assert_int_eq(et_fdtable_slot(&table, 5)->wanted, ET_IN);
}
END_TEST

TEST(refused_change_is_reported_and_does_not_stop_the_rest)
{
	errors[5] = -EBADF;
	et_fdtable_queue(&table, 5, ET_IN, false);
	et_fdtable_queue(&table, 6, ET_IN, false);
	FLUSH_TELLS("5:r refused(5) 6:r");
}
END_TEST

TEST(change_that_lacks_memory_is_made_by_a_rebuild)
{
	errors[5] = -ENOMEM;
	et_fdtable_queue(&table, 5, ET_IN, false);
	FLUSH_TELLS("5:r");
	ck_assert(table.needs_rebuild);
	errors[5] = 0;
	ck_assert_int_eq(et_fdtable_rebuild(&table), 0);
	ASSERT_STORY("close 5:r");
	ck_assert(!table.needs_rebuild);
}
END_TEST

TEST(poller_without_edges_is_not_asked_for_them)
{
	backend.features = 0;
	et_fdtable_queue(&table, 5, ET_IN | ET_EDGE, false);
	FLUSH_TELLS("5:r");
}
END_TEST

TEST(report_of_an_earlier_registration_is_dropped_and_asks_for_a_rebuild)
{
	watch(5, ET_IN);
	uint32_t earlier = entries[5].generation;
	watch(5, ET_IN);
	report(5, earlier);
	ASSERT_STORY("");
	ck_assert(table.needs_rebuild);
	report(5, entries[5].generation);
	ASSERT_STORY("ready(5)");
}
END_TEST

TEST(report_is_dropped_while_a_refresh_is_queued)
{
	watch(5, ET_IN);
	et_fdtable_queue(&table, 5, ET_IN, true);
	report(5, entries[5].generation);
	FLUSH_TELLS("5:r");
	ck_assert(!table.needs_rebuild);
}
END_TEST

TEST(change_during_a_wait_is_queued_unless_the_poller_takes_it_live)
{
	table.waiting = true;
	ck_assert_int_eq(et_fdtable_set(&table, 5, ET_IN), 0);
	ASSERT_STORY("");
	table.waiting = false;
	FLUSH_TELLS("5:r");

	uint32_t earlier = entries[5].generation;
	backend.features |= ET_FEATURE_LIVE_UPDATE;
	table.waiting = true;
	ck_assert_int_eq(et_fdtable_set(&table, 5, ET_OUT), 0);
	report(5, earlier);
	ASSERT_STORY("5:w");
	ck_assert(!table.needs_rebuild);
}
END_TEST

TEST(one_shot_that_has_been_reported_needs_no_removal)
{
	watch(5, ET_IN | ET_ONESHOT);
	watch(6, ET_IN | ET_ONESHOT);
	report(5, entries[5].generation);
	et_fdtable_queue(&table, 5, 0, false);
	et_fdtable_queue(&table, 6, 0, false);
	FLUSH_TELLS("ready(5) 6:-");
}
END_TEST

TEST(removal_may_wait_for_a_report_which_goes_no_further)
{
	et_fdtable_set_removal(&table, ET_REMOVE_ON_REPORT);
	watch(5, ET_IN);
	et_fdtable_queue(&table, 5, 0, false);
	FLUSH_TELLS("");
	ck_assert_int_eq(table.watched, 0);
	report(5, entries[5].generation);
	FLUSH_TELLS("5:-");
}
END_TEST

TEST(file_that_the_poller_refuses_is_ready_while_it_is_wanted)
{
	errors[5] = -EPERM;
	watch(5, ET_IN);
	watch(5, ET_IN | ET_OUT);
	et_fdtable_report_always_ready(&table);
	et_fdtable_report_always_ready(&table);
	ASSERT_STORY("ready(5) ready(5)");
	watch(5, 0);
	et_fdtable_report_always_ready(&table);
	ASSERT_STORY("");
	watch(5, ET_IN);
	et_fdtable_report_always_ready(&table);
	ASSERT_STORY("ready(5)");
}
END_TEST

TEST(number_of_the_engines_own_descriptor_is_refused_and_left_alone)
{
	ck_assert_int_eq(et_fdtable_watch_own(&table, ET_OWN_WAKEUP, 7), 0);
	ck_assert_int_eq(et_fdtable_set(&table, 7, ET_OUT), -EBADF);
	ck_assert_int_eq(et_fdtable_set(&table, 7, 0), 0);
	ASSERT_STORY("7:re");
}
END_TEST

TEST(rebuild_registers_all_that_is_wanted_past_a_refusal)
{
	ck_assert_int_eq(et_fdtable_watch_own(&table, ET_OWN_WAKEUP, 7), 0);
	for (int fd = 3; fd <= 5; fd++)
		watch(fd, ET_IN);
	watch(4, 0);
	errors[3] = -EBADF;
	ck_assert_int_eq(et_fdtable_rebuild(&table), -EBADF);
	ASSERT_STORY("close 7:re 3:r refused(3) 5:r");
	ck_assert_int_eq(entries[5].old_mask, 0);
}
END_TEST

TEST(fallback_serves_while_no_new_poller_can_be_opened)
{
	watch(5, ET_IN);
	poller_opens = false;
	ck_assert_int_eq(et_fdtable_rebuild(&table), 0);
	ck_assert_ptr_eq(table.backend, et_fallback_backend);
	poller_opens = true;
	ck_assert_int_eq(et_fdtable_rebuild(&table), 0);
	ASSERT_STORY("close 5:r");
}
END_TEST

TEST(wild_number_gets_no_slot)
{
	int room = table.room;
	ck_assert_int_eq(et_fdtable_reserve(&table, INT_MAX - 1), -EBADF);
	ck_assert_int_eq(table.room, room);
}
END_TEST

TEST(random_changes_leave_the_poller_with_what_is_wanted)
{
	unsigned wanted[FDS] = { 0 };
	uint64_t seed = 1;
	for (int round = 0; round < 500; round++) {
		for (int left = (int)random_below(&seed, 12); left > 0; left--) {
			int fd = (int)random_below(&seed, 16);
			wanted[fd] = random_below(&seed, 4);
			if (random_below(&seed, 3) == 0)
				watch(fd, wanted[fd]);
			else
				et_fdtable_queue(&table, fd, wanted[fd], random_below(&seed, 2));
		}
		if (random_below(&seed, 20) == 0)
			ck_assert_int_eq(et_fdtable_rebuild(&table), 0);
		et_fdtable_flush(&table);
		story();
		int watched = 0;
		for (int fd = 0; fd < 16; fd++) {
			ck_assert_int_eq(entries[fd].new_mask, wanted[fd]);
			watched += wanted[fd] != 0;
		}
		ck_assert_int_eq(table.watched, watched);
	}
}
END_TEST
