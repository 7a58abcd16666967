/* Patterns of calls whose cost must grow in step with the bytes. Sixteen times the rounds may take
 * 80 times the CPU time, where a quadratic cost would take 256. */
#include <time.h>

#include "buffers.h"

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

enum { FEW_ROUNDS = 1000, SCALE = 16, ALLOWED = 80, TRIES = 5, PIECE = 64 };

static int variant;

static double
seconds_for(bool (*job)(int rounds), int rounds)
{
	clock_t start = clock();
	bool right = job(rounds);
	evbuffer_drain(buf, SIZE_MAX);
	double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
	ck_assert(right);
	return seconds;
}

/* A run too short to compare fairly, with its page faults, counts as 0.2 ms. */
static void
expect_linear(bool (*job)(int rounds), int which)
{
	SKIP_ON_WINDOWS("a fine clock of CPU time");
	variant = which;
	for (int i = 0; i < TRIES; i++) {
		double few = seconds_for(job, FEW_ROUNDS);
		if (seconds_for(job, FEW_ROUNDS * SCALE) < ALLOWED * (few > 0.0002 ? few : 0.0002))
			return;
	}
	ck_abort_msg("the cost grows faster than the work");
}

static void
add_piece(bool as_extent)
{
	if (as_extent)
		evbuffer_add_reference(buf, sample(PIECE), PIECE, NULL, NULL);
	else
		evbuffer_add(buf, sample(PIECE), PIECE);
}

static bool
await_a_line(int rounds)
{
	enum evbuffer_eol_style style = variant / 2;
	for (int i = 0; i < rounds; i++) {
		add_piece(variant % 2);
		evbuffer_drain(buf, 1);
		if (i % 2 ? evbuffer_readln(buf, NULL, style) != NULL
		          : evbuffer_search_eol(buf, NULL, NULL, style).pos >= 0)
			return false;
	}
	return true;
}

TEST_OURS_EACH(waiting_for_a_line_is_linear, 10)
{
	expect_linear(await_a_line, _i);
}
END_TEST

enum { APPEND, APPEND_EXTENT, PREPEND, PREPEND_EXTENT, BOTH_ENDS, SLIDE, PULLUP_PATTERNS };

static bool
pull_up_after_each_change(int rounds)
{
	if (variant == SLIDE) /* Just short of a power of two, so that little room is left over. */
		evbuffer_add(buf, sample(rounds * PIECE), rounds / FEW_ROUNDS * 16384 - PIECE);
	for (int i = 0; i < rounds; i++) {
		if (variant == PREPEND || (variant == BOTH_ENDS && i % 2))
			evbuffer_prepend(buf, sample(PIECE), PIECE);
		else if (variant == PREPEND_EXTENT &&
		         evbuffer_add(other, sample(PIECE), PIECE) == 0)
			evbuffer_prepend_buffer(buf, other);
		else
			add_piece(variant == APPEND_EXTENT);
		if (variant == SLIDE)
			evbuffer_drain(buf, PIECE);
		if (evbuffer_pullup(buf, -1) == NULL)
			return false;
	}
	return true;
}

TEST_OURS_EACH(pulling_up_after_each_change_is_linear, PULLUP_PATTERNS)
{
	expect_linear(pull_up_after_each_change, _i);
}
END_TEST

/* Both the text and the pattern grow, and nearly match everywhere. */
static bool
search_among_near_misses(int rounds)
{
	static char text[FEW_ROUNDS * SCALE * 16], pattern[FEW_ROUNDS * SCALE];
	size_t piece = variant ? 16 : rounds * 16;
	memset(text, 'a', rounds * 16);
	((char *)memset(pattern, 'a', rounds))[rounds - 2] = 'b';
	for (int added = 0; added < rounds * 16; added += piece)
		evbuffer_add_reference(buf, text, piece, NULL, NULL);
	return evbuffer_search(buf, pattern, rounds, NULL).pos == -1;
}

TEST_OURS_EACH(the_worst_search_is_linear, 2)
{
	expect_linear(search_among_near_misses, _i);
}
END_TEST
