/* The timer heap, against a plain array of deadlines. */
#include "loop/timers.h"

#include "support/test.h"

enum { TIMERS = 300, STEPS = 20000 };

static struct timer {
	int position; /* First, so that the heap's pointer is the timer's. */
	bool running;
	int64_t deadline, rank;
} timers[TIMERS];

static struct et_timers heap;
static int64_t now, ranks;

static void
tear_down(void)
{
	et_timers_free(&heap);
}

TEST_FIXTURE(NULL, tear_down)

static int64_t
deadline_of(const int *position)
{
	const struct timer *timer = (const struct timer *)position;
	ck_assert(timer->running);
	return timer->deadline;
}

static int64_t
rank_of(const int *position)
{
	return ((const struct timer *)position)->rank;
}

static void
start(struct timer *timer, int64_t deadline)
{
	timer->deadline = deadline;
	timer->rank = ranks++;
	if (timer->running) {
		et_timers_move(&heap, &timer->position, deadline, now);
		return;
	}
	timer->running = true;
	ck_assert(et_timers_reserve(&heap, 1));
	et_timers_add(&heap, &timer->position, deadline, now);
}

static void
stop(struct timer *timer)
{
	if (timer->running)
		et_timers_remove(&heap, &timer->position);
	timer->running = false;
}

/* By deadline, and then by rank. NULL if none runs. */
static struct timer *
earliest(void)
{
	struct timer *best = NULL;
	for (struct timer *timer = timers; timer < timers + TIMERS; timer++) {
		if (timer->running &&
		    (best == NULL || timer->deadline < best->deadline ||
		     (timer->deadline == best->deadline && timer->rank < best->rank)))
			best = timer;
	}
	return best;
}

static bool
is_sound(void)
{
	int running = 0;
	for (const struct timer *timer = timers; timer < timers + TIMERS; timer++) {
		if (!timer->running)
			continue;
		const struct et_timer *entry = &heap.heap[timer->position];
		if (entry->position != &timer->position || entry->key > timer->deadline)
			return false;
		running++;
	}
	for (int i = 1; i < heap.count; i++) {
		if (heap.heap[ET_TIMERS_ROOT + (i - 1) / 4].key > heap.heap[ET_TIMERS_ROOT + i].key)
			return false;
	}
	return heap.count == running + (heap.hole != 0) && heap.count <= heap.room;
}

/* Takes one batch, and returns its size. */
static int
expire(void)
{
	struct et_timer *due = NULL;
	int count = et_timers_take_due(&heap, now, deadline_of, rank_of, &due);
	int64_t deadline = count > 0 ? earliest()->deadline : now;
	ck_assert_int_le(deadline, now);
	for (int i = 0; i < count; i++) {
		struct timer *expected = earliest();
		ck_assert(due[i].position == &expected->position && expected->deadline == deadline);
		expected->running = false;
	}
	ck_assert(earliest() == NULL || earliest()->deadline > deadline);
	return count;
}

static void
check_first(int64_t horizon)
{
	const struct et_timer *top = et_timers_first(&heap, horizon, deadline_of);
	const struct timer *expected = earliest();
	if (expected == NULL)
		ck_assert(top == NULL || top->key > horizon);
	else if (expected->deadline <= horizon)
		ck_assert_int_eq(top->key, expected->deadline);
	else
		ck_assert(top->key > horizon && top->key <= expected->deadline);
}

/* A narrow spread makes many deadlines equal. */
TEST_EACH(random_calls_keep_the_heap_sound_and_expire_in_order, 3)
{
	static const uint32_t spreads[] = { 8, 500, 100000 };
	uint64_t seed = _i;
	for (int step = 0; step < STEPS; step++) {
		struct timer *timer = &timers[random_below(&seed, TIMERS)];
		uint32_t choice = random_below(&seed, 40), delay = random_below(&seed, spreads[_i]);
		if (choice < 28) {
			start(timer, now + delay);
		} else if (choice < 37) {
			stop(timer);
		} else if (choice < 39) {
			check_first(now + delay / 2);
		} else {
			now += delay / 4;
			while (expire() > 0)
				continue;
		}
		if (!is_sound())
			ck_abort_msg("the heap is unsound after step %d", step);
	}
}
END_TEST

TEST(empty_heap_has_nothing_due)
{
	now = INT64_MAX;
	ck_assert_ptr_null(et_timers_first(&heap, now, deadline_of));
	ck_assert_int_eq(expire(), 0);
}
END_TEST

TEST_EACH(equal_deadlines_expire_by_rank, 3)
{
	uint64_t seed = 1;
	for (int i = 0; i < TIMERS; i++) {
		start(&timers[i], 5);
		int64_t shuffled = random_below(&seed, 1000) * TIMERS + i;
		timers[i].rank = _i == 0 ? i : _i == 1 ? -i : shuffled;
	}
	now = 4;
	ck_assert_int_eq(expire(), 0);
	now = 5;
	ck_assert_int_eq(expire(), TIMERS);
}
END_TEST

TEST(putting_off_a_distant_timer_moves_nothing)
{
	for (int i = 0; i < 20; i++)
		start(&timers[i], 1000 + i);
	start(&timers[0], 2000);
	ck_assert_int_eq(timers[0].position, ET_TIMERS_ROOT);
	check_first(INT64_MAX);
	ck_assert_int_eq(timers[1].position, ET_TIMERS_ROOT);
}
END_TEST

TEST(putting_off_a_timer_that_is_nearly_due_corrects_its_entry)
{
	for (int i = 0; i < 20; i++)
		start(&timers[i], 1000 + i);
	now = 990;
	start(&timers[0], 2000);
	ck_assert_int_eq(heap.heap[timers[0].position].key, 2000);
	ck_assert(is_sound());
}
END_TEST

TEST(next_timer_takes_the_place_of_a_removed_one)
{
	for (int i = 0; i < 20; i++)
		start(&timers[i], 1000 + i);
	int place = timers[7].position;
	stop(&timers[7]);
	timers[7].position = -1;
	start(&timers[20], 1500);
	ck_assert_int_eq(timers[20].position, place);
	ck_assert_int_eq(heap.count, 20);
	ck_assert_int_eq(timers[7].position, -1);
}
END_TEST

TEST(refused_room_leaves_the_heap_as_it_was)
{
	start(&timers[0], 1);
	ck_assert(!et_timers_reserve(&heap, INT32_MAX));
	ck_assert(is_sound());
	check_first(1);
}
END_TEST
