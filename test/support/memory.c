#include "support/memory.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "support/faults.h"
#include "support/loop.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

enum { MARK = 0x0b10c0b1 };

struct header {
	alignas(max_align_t) size_t size;
	unsigned mark;
};

static atomic_long blocks, bytes, requests, refused_request;

static void *
allocate(size_t size)
{
	if (++requests == refused_request || size > PTRDIFF_MAX / 2)
		return NULL;
	struct header *header = malloc(sizeof *header + size);
	if (header == NULL)
		return NULL;
	*header = (struct header){ size, MARK };
	blocks++;
	bytes += size;
	return header + 1;
}

void
free_watched(void *block)
{
	if (block == NULL)
		return;
	struct header *header = (struct header *)block - 1;
	if (header->mark != MARK)
		ck_abort_msg("a block was freed twice, or came from another allocator");
	blocks--;
	bytes -= header->size;
	explicit_bzero(header, sizeof *header + header->size);
	free(header);
}

static void *
resize(void *old, size_t size)
{
	void *block = allocate(size);
	if (block != NULL && old != NULL) {
		size_t old_size = ((struct header *)old - 1)->size;
		memcpy(block, old, old_size < size ? old_size : size);
		free_watched(old);
	}
	return block;
}

void
watch_memory(void)
{
	event_set_mem_functions(allocate, resize, free_watched);
}

long
live_blocks(void)
{
	return blocks;
}

long
live_bytes(void)
{
	return bytes;
}

void
refuse_allocation(long nth)
{
	requests = 0;
	refused_request = nth;
}

bool
allocation_was_refused(void)
{
	return refused_request > 0 && requests >= refused_request;
}

void
refuse_each_allocation(bool (*scene)(void))
{
	capture_log();
	watch_memory();
	ck_assert_msg(scene(), "the scene fails even when undisturbed");
	long lasting = blocks;

	long nth = 0;
	do {
		refuse_allocation(++nth);
		bool finished = scene();
		ck_assert_msg(finished || allocation_was_refused(),
		              "the scene failed for no reason");
		ck_assert_msg(blocks == lasting, "refusing allocation %ld leaks %ld blocks", nth,
		              blocks - lasting);
		logged();
	} while (allocation_was_refused());
	refuse_allocation(0);
	ck_assert_msg(nth > 1, "the scene allocates nothing");
}

#endif

static long
blocks_after_play(void)
{
	logged();
#ifdef EVENT__DISABLE_MM_REPLACEMENT
	return 0;
#else
	return blocks;
#endif
}

void
fail_each_system_call(bool (*scene)(void))
{
	capture_log();
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	watch_memory();
#endif
	fail_each_system_call_counting(scene, blocks_after_play);
}
