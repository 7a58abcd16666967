/* Any sequence of evbuffer calls does what it would to a plain byte string, whichever allocations
 * are refused. The input makes the choices that the property test makes at random. */
#include <event2/event.h>

#include "api/buffer/model.h"
#include "fuzz/fuzz.h"

static struct et_span choices;

static size_t
pick_from_input(size_t bound)
{
	size_t choice = 0;
	for (size_t left = bound - 1; left > 0; left >>= 8)
		choice = choice << 8 | fuzz_byte(&choices);
	return choice % bound;
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
static long requests, refused_request;

static void
refuse(long nth)
{
	requests = 0;
	refused_request = nth;
}

static bool
has_refused(void)
{
	return refused_request > 0 && requests >= refused_request;
}

static void *
allocate(size_t size)
{
	return ++requests == refused_request ? NULL : malloc(size);
}

static void
make_memory_scarce(bool on)
{
	static const struct scarcity scarcity = { refuse, has_refused, free };
	world.scarcity = on ? &scarcity : NULL;
	event_set_mem_functions(on ? allocate : NULL, on ? realloc : NULL, on ? free : NULL);
}
#else
#define make_memory_scarce(on) ((void)(on))
#endif

FUZZ_TARGET(buffer)
{
	if (world.pick == NULL)
		model_fill_pool(60);
	choices = input;
	world.pick = pick_from_input;
	world.on_mismatch = fuzz_fail;
	world.everything = true;
	world.large_pieces = pick(2);
	make_memory_scarce(pick(2));

	model_begin();
	while (choices.len > 0)
		model_step();
	model_end();
	make_memory_scarce(false);
}
