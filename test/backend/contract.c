/* What backends/poller.h promises, held against each backend. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "backends/poller.h"
#include "support/qemu.h"
#include "support/sockets.h"
#include "support/test.h"
#include "sys/hooks.h"

static const struct et_backend *backend;
static struct et_poller *poller;
static int ends[2];

static int
backend_count(void)
{
	int count = 0;
	while (et_backends[count] != NULL)
		count++;
	return count;
}

static void
set_up(int run)
{
	backend = et_backends[run / 2];
	poller = backend->open(run % 2 ? ET_POLLER_PRECISE : 0);
	ck_assert_ptr_nonnull(poller);
	socket_pair(ends);
}

/* A test that runs on a poller of each backend, ordinary and precise. */
#define CONTRACT(name)                                                                             \
	static void name##_holds(void);                                                            \
	TEST_EACH(name, 2 * backend_count())                                                       \
	{                                                                                          \
		set_up(_i);                                                                        \
		name##_holds();                                                                    \
		backend->close(poller);                                                            \
	}                                                                                          \
	END_TEST                                                                                   \
	static void name##_holds(void)

static bool
has(unsigned feature)
{
	return backend->features & feature;
}

static int
try_update(int fd, uint32_t generation, uint8_t old_mask, uint8_t new_mask)
{
	return backend->update(poller,
	                       &(struct et_change){ fd, generation, old_mask, new_mask, false });
}

#define UPDATE(...) ck_assert_int_eq(try_update(__VA_ARGS__), 0)

static int
wait_for(int64_t timeout_ns)
{
	const struct et_ready *batch;
	return backend->wait(poller, timeout_ns, &batch);
}

#define ASSERT_SILENT() ck_assert_int_eq(wait_for(0), 0)

/* The mask of the only report, which must be about this registration. */
static unsigned
report_on(int fd, uint32_t generation)
{
	const struct et_ready *batch;
	ck_assert_int_eq(backend->wait(poller, ET_WAIT_FOREVER, &batch), 1);
	ck_assert_int_eq(batch->fd, fd);
	ck_assert_uint_eq(batch->generation, generation);
	return batch->mask;
}

#define ASSERT_REPORT(fd, generation, mask) ck_assert_uint_eq(report_on(fd, generation), mask)

CONTRACT(reports_what_is_ready_and_asked_for_in_one_entry)
{
	ASSERT_SILENT();
	UPDATE(ends[0], 1, 0, ET_IN);
	ASSERT_SILENT();
	send_text(ends[1], "x");
	ASSERT_REPORT(ends[0], 1, ET_IN);
	ASSERT_REPORT(ends[0], 1, ET_IN);
	UPDATE(ends[0], UINT32_MAX, ET_IN, ET_IN | ET_OUT);
	ASSERT_REPORT(ends[0], UINT32_MAX, ET_IN | ET_OUT);
	UPDATE(ends[0], 0, ET_IN | ET_OUT, ET_OUT);
	ASSERT_REPORT(ends[0], 0, ET_OUT);
	UPDATE(ends[0], 1, ET_OUT, 0);
	ASSERT_SILENT();
}

CONTRACT(wrong_guess_about_the_old_mask_does_no_harm)
{
	UPDATE(ends[0], 1, ET_IN, ET_IN);
	UPDATE(ends[0], 2, 0, ET_OUT);
	ASSERT_REPORT(ends[0], 2, ET_OUT);
}

CONTRACT(update_follows_a_number_to_its_new_file)
{
	int other[2];
	socket_pair(other);
	UPDATE(ends[0], 1, 0, ET_IN);
	ck_assert_int_eq(dup2(other[0], ends[0]), ends[0]);
	send_text(other[1], "x");
	UPDATE(ends[0], 2, ET_IN, ET_IN);
	ASSERT_REPORT(ends[0], 2, ET_IN);
}

CONTRACT(poller_that_watches_files_knows_whether_a_number_has_changed_hands)
{
	struct et_change entry = { .fd = ends[0], .generation = 1, .new_mask = ET_OUT };
	/* Only libev's API asks, and Windows has none. */
	ck_assert_int_eq(backend->holds != NULL, has(ET_FEATURE_CONSTANT_TIME) && !ON_WINDOWS);
	if (backend->holds == NULL)
		return;
	UPDATE(ends[0], 1, 0, ET_OUT);
	ck_assert(backend->holds(poller, &entry));
	ASSERT_REPORT(ends[0], 1, ET_OUT);
	ck_assert_int_eq(dup2(ends[1], ends[0]), ends[0]);
	ck_assert(!backend->holds(poller, &entry));
	ASSERT_SILENT();
}

CONTRACT(removal_succeeds_when_closed_or_never_registered)
{
	UPDATE(ends[0], 1, 0, ET_OUT);
	close(ends[0]);
	UPDATE(ends[0], 2, ET_OUT, 0);
	UPDATE(ends[1], 1, ET_IN, 0);
	UPDATE(100000, 1, ET_IN, 0);
	ASSERT_SILENT();
}

CONTRACT(closed_descriptor_is_refused_or_reported)
{
	close(ends[0]);
	int err = try_update(ends[0], 1, 0, ET_IN);
	const struct et_ready *batch;
	int count = backend->wait(poller, 0, &batch);
	if (count == 1)
		ck_assert_uint_eq(batch->mask, ET_ERR | ET_BADFD);
	else
		ck_assert((err == -EBADF && count == 0) || (err == 0 && count == -EBADF));
}

CONTRACT(regular_file_is_ready_or_refused_with_eperm)
{
	SKIP_ON_WINDOWS("a way to watch what is not a socket");
	int fd = fileno(tmpfile());
	bool refuses = has(ET_FEATURE_CONSTANT_TIME);
	ck_assert_int_eq(try_update(fd, 1, 0, ET_IN | ET_OUT), refuses ? -EPERM : 0);
	if (!refuses)
		ASSERT_REPORT(fd, 1, ET_IN | ET_OUT);
	else
		ASSERT_SILENT();
}

CONTRACT(early_close_is_seen_behind_unread_data)
{
	UPDATE(ends[0], 1, 0, ET_RDHUP);
	send_text(ends[1], "x");
	ASSERT_SILENT();
	shut_down_behind_data(ends[1]);
	if (has(ET_FEATURE_EARLY_CLOSE))
		ASSERT_REPORT(ends[0], 1, ET_RDHUP);
	else
		ASSERT_SILENT();
}

CONTRACT(broken_pipe_ends_the_wait_of_a_reader_and_of_a_writer)
{
	for (int writer = 0; writer < 2; writer++) {
		int fds[2];
		ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
		if (writer)
			fill_socket(fds[1]);
		UPDATE(fds[writer], 1, 0, writer ? ET_OUT : ET_IN);
		ASSERT_SILENT();
		close(fds[!writer]);
		ck_assert(report_on(fds[writer], 1) & (writer ? ET_OUT | ET_ERR : ET_IN | ET_HUP));
		UPDATE(fds[writer], 2, ET_IN, 0);
	}
}

CONTRACT(edge_is_reported_once_for_each_arrival_or_update)
{
	UPDATE(ends[0], 1, 0, ET_IN | ET_EDGE);
	for (int i = 0; i < 2; i++) {
		send_text(ends[1], "x");
		ASSERT_REPORT(ends[0], 1, ET_IN);
		ck_assert_int_eq(wait_for(0), !has(ET_FEATURE_EDGE));
	}
	UPDATE(ends[0], 2, ET_IN | ET_EDGE, ET_IN | ET_EDGE);
	ASSERT_REPORT(ends[0], 2, ET_IN);
}

CONTRACT(one_shot_is_silent_even_about_a_hang_up_until_its_next_update)
{
	UPDATE(ends[0], 1, 0, ET_OUT | ET_ONESHOT);
	ASSERT_REPORT(ends[0], 1, ET_OUT);
	close(ends[1]);
	ck_assert_int_eq(wait_for(0), !has(ET_FEATURE_EDGE));
	UPDATE(ends[0], 2, ET_OUT | ET_ONESHOT, ET_OUT | ET_ONESHOT);
	ck_assert(report_on(ends[0], 2) & ET_OUT);
}

CONTRACT(edge_and_level_replace_each_other)
{
	send_text(ends[1], "x");
	for (uint32_t round = 1; round <= 4; round++) {
		bool edge = round % 2;
		UPDATE(ends[0], round, round == 1 ? 0 : ET_IN | (edge ? 0 : ET_EDGE),
		       ET_IN | (edge ? ET_EDGE : 0));
		ASSERT_REPORT(ends[0], round, ET_IN);
		ck_assert_int_eq(wait_for(0), !edge || !has(ET_FEATURE_EDGE));
	}
}

CONTRACT(removal_of_a_closed_descriptor_hides_no_other_report)
{
	int other[2];
	socket_pair(other);
	UPDATE(other[0], 1, 0, ET_IN);
	ASSERT_SILENT();
	UPDATE(other[0], 2, ET_IN, 0);
	close(other[0]);
	UPDATE(ends[0], 1, 0, ET_OUT);
	ck_assert_int_eq(wait_for(0), 1);
}

CONTRACT(wait_never_ends_early)
{
	const int64_t timeouts[] = { 1, 300000, 1000001, 2500000 };
	for (int i = 0; i < COUNT(timeouts); i++) {
		int64_t start = et_clock_ns(ET_CLOCK_PRECISE);
		ck_assert_int_eq(wait_for(timeouts[i]), 0);
		ck_assert_int_ge(et_clock_ns(ET_CLOCK_PRECISE) - start, timeouts[i]);
	}
}

CONTRACT(longest_timeout_is_accepted)
{
	UPDATE(ends[0], 1, 0, ET_OUT);
	ck_assert_int_eq(wait_for(INT64_MAX), 1);
}

static void *
send_later(void *unused)
{
	usleep(10000);
	send_text(ends[1], "x");
	return NULL;
}

CONTRACT(timeout_of_an_earlier_wait_does_not_end_a_later_one)
{
	pthread_t sender;
	UPDATE(ends[0], 1, 0, ET_OUT);
	ck_assert_int_eq(wait_for(ET_NS_PER_MS), 1);
	UPDATE(ends[0], 2, ET_OUT, ET_IN);
	ck_assert_int_eq(pthread_create(&sender, NULL, send_later, NULL), 0);
	ASSERT_REPORT(ends[0], 2, ET_IN);
	pthread_join(sender, NULL);
}

static void *
update_later(void *unused)
{
	usleep(5000);
	UPDATE(ends[0], 1, 0, ET_OUT);
	return NULL;
}

CONTRACT(live_update_reaches_a_wait_in_progress)
{
	pthread_t updater;
	ck_assert_int_eq(pthread_create(&updater, NULL, update_later, NULL), 0);
	if (!has(ET_FEATURE_LIVE_UPDATE))
		pthread_join(updater, NULL);
	ASSERT_REPORT(ends[0], 1, ET_OUT);
	if (has(ET_FEATURE_LIVE_UPDATE))
		pthread_join(updater, NULL);
}

static void
ignore(int number)
{
}

CONTRACT(signal_ends_the_wait_with_no_reports)
{
	signal(SIGALRM, ignore);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	int count = wait_for(ET_WAIT_FOREVER);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	ck_assert_int_eq(count, 0);
}

/* Waits until all that is ready has had its turn, and returns how many descriptors that is. Each
 * must have its own number as its generation. */
static int
count_ready(void)
{
	bool seen[4096] = { 0 };
	int distinct = 0, wrong = 0;
	for (int round = 0; round < 12; round++) {
		const struct et_ready *batch;
		int count = backend->wait(poller, 0, &batch);
		for (int i = 0; i < count; i++) {
			wrong += batch[i].generation != (uint32_t)batch[i].fd ||
			         batch[i].mask != ET_OUT;
			distinct += !seen[batch[i].fd];
			seen[batch[i].fd] = true;
		}
	}
	ck_assert_int_eq(wrong, 0);
	return distinct;
}

CONTRACT(many_descriptors_with_high_numbers_come_and_go)
{
	if (strcmp(backend->name, "select") == 0)
		SKIP_UNDER_QEMU("its select aborts beyond FD_SETSIZE");
	enum { FIRST = 900, MANY = 600 };
	int failures = 0;
	allow_most_descriptors();

	for (int fd = FIRST; fd < FIRST + MANY * FD_STEP; fd += FD_STEP)
		dup2(ends[fd / FD_STEP % 2], fd);
	for (int fd = FIRST; fd < FIRST + MANY * FD_STEP; fd += FD_STEP)
		failures += try_update(fd, fd, 0, ET_OUT) != 0;
	ck_assert_int_eq(count_ready(), MANY);
	for (int fd = FIRST; fd < FIRST + MANY * FD_STEP; fd += 3 * FD_STEP)
		failures += try_update(fd, 0, ET_OUT, 0) != 0;
	ck_assert_int_eq(count_ready(), MANY - MANY / 3);
	ck_assert_int_eq(failures, 0);
}

static void
close_poller(void)
{
	backend->close(poller);
}

CONTRACT(closing_in_a_child_leaves_the_parent_alone)
{
	SKIP_ON_WINDOWS("fork");
	UPDATE(ends[0], 1, 0, ET_OUT);
	ck_assert_int_eq(status_of_child(close_poller), 0);
	ASSERT_REPORT(ends[0], 1, ET_OUT);
}

CONTRACT(open_without_descriptors_works_or_sets_errno)
{
	exhaust_descriptors();
	struct et_poller *second = backend->open(ET_POLLER_PRECISE);
	if (second != NULL)
		backend->close(second);
	else
		ck_assert_int_eq(errno, EMFILE);
	release_descriptors();
}

static int allocations_left, blocks;

static void *
scarce_realloc(void *block, size_t size)
{
	if (allocations_left-- <= 0)
		return NULL;
	blocks += block == NULL;
	return realloc(block, size);
}

static void *
scarce_malloc(size_t size)
{
	return scarce_realloc(NULL, size);
}

static void
counted_free(void *block)
{
	blocks--;
	free(block);
}

static void
use_scarce_memory(void)
{
	enum { FIRST = 500, MANY = 70 };
	int accepted = 0;
	errno = 0;
	poller = backend->open(ET_POLLER_PRECISE);
	if (poller == NULL) {
		ck_assert_int_eq(errno, ENOMEM);
		return;
	}
	for (int fd = FIRST; fd < FIRST + MANY * FD_STEP; fd += FD_STEP) {
		int err = try_update(dup2(ends[0], fd), fd, 0, ET_OUT);
		accepted += err == 0;
		if (err != 0 && err != -ENOMEM)
			ck_abort_msg("update gave %d", err);
	}
	ck_assert_int_eq(wait_for(0) > 0, accepted > 0);
	int left = allocations_left;
	allocations_left = INT_MAX;
	ck_assert_int_eq(count_ready(), accepted);
	allocations_left = left;
	backend->close(poller);
}

TEST_EACH(lack_of_memory_is_reported_and_changes_nothing, backend_count())
{
	backend = et_backends[_i];
	socket_pair(ends);
	et_hooks.memory.malloc = scarce_malloc;
	et_hooks.memory.realloc = scarce_realloc;
	et_hooks.memory.free = counted_free;
	int allowed = 0;
	do {
		allocations_left = allowed++;
		use_scarce_memory();
		ck_assert_int_eq(blocks, 0);
	} while (allocations_left < 0);
	ck_assert_int_gt(allowed, 1);
}
END_TEST

TEST(timeouts_round_up_to_milliseconds)
{
	ck_assert_int_eq(et_timeout_ms(ET_WAIT_FOREVER), -1);
	ck_assert_int_eq(et_timeout_ms(0), 0);
	ck_assert_int_eq(et_timeout_ms(1), 1);
	ck_assert_int_eq(et_timeout_ms(ET_NS_PER_MS), 1);
	ck_assert_int_eq(et_timeout_ms(ET_NS_PER_MS + 1), 2);
	ck_assert_int_eq(et_timeout_ms(INT64_MAX), INT_MAX);
}
END_TEST
