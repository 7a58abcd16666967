/* Random sequences of calls. Each run has its own seed, sizes and kind of text. */
#include <event2/thread.h>

#include "buffers.h"
#include "model.h"

enum { STEPS = 10000 };

static uint64_t seed;

static size_t
pick_at_random(size_t bound)
{
	return random_below(&seed, (uint32_t)bound);
}

static void
fail_test(const char *where, int line, const char *condition)
{
	ck_abort_msg("step %d, %s:%d: %s", world.step, where, line, condition);
}

static void
play(int run)
{
#ifndef EVENT__DISABLE_THREAD_SUPPORT
	evthread_use_pthreads();
#endif
	seed = 1 + run;
	world.pick = pick_at_random;
	world.on_mismatch = fail_test;
	world.large_pieces = run % 2 == 1;
	world.shows_empty_extents = on_reference();
	model_fill_pool((size_t[]){ 3, 60, 20000 }[run / 2 % 3]);
	model_begin();
	while (world.step < STEPS)
		model_step();
	model_end();
}

TEST_EACH(ordinary_calls_act_as_on_a_byte_string, 6)
{
	play(_i);
}
END_TEST

TEST_OURS_EACH(so_do_empty_pieces_sharing_and_sendfile_data, 12)
{
	world.everything = true;
	play(100 + _i);
}
END_TEST

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS_EACH(a_call_that_lacks_memory_changes_nothing, 12)
{
	watch_memory();
	world.everything = true;
	world.scarcity =
		&(struct scarcity){ refuse_allocation, allocation_was_refused, free_watched };
	play(200 + _i);
	ck_assert_int_eq(live_blocks(), 0);
}
END_TEST
#endif
