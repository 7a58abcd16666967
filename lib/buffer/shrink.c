/* Letting go of a large chain's memory when few of its bytes are left. */
#include <sys/mman.h>
#include <unistd.h>

#include "buffer/queue.h"

enum { MOST_WASTE = 8 };

static void
move_to_small_chain(struct evbuffer *buf)
{
	struct et_chain *large = buf->first;
	size_t len = et_chain_len(large);
	struct et_chain *small = et_chain_new(len);
	if (small == NULL)
		return;
	et_copy(small->bytes, et_chain_data(large), len);
	small->end = len;
	small->next = large->next;
	small->state = ET_CHAIN_UNSEEN;
	buf->first = small;
	if (buf->last == large)
		buf->last = small;
	buf->scanned.pos = 0;
	et_chain_free_own(large);
}

bool
et_buffer_shrink(struct evbuffer *buf)
{
	struct et_chain *chain = buf->first;
	if (chain == NULL || chain->capacity < ET_BUFFER_SMALL_READ ||
	    !et_chain_is_private(chain) || et_chain_len(chain) > chain->capacity / MOST_WASTE)
		return true;
	if (chain->state != ET_CHAIN_UNSEEN)
		return chain->state & ET_CHAIN_HOLLOW || chain->start < ET_BUFFER_SMALL_READ;
	move_to_small_chain(buf);
	return true;
}

void
et_buffer_hollow(struct evbuffer *buf)
{
	struct et_chain *chain = buf->first;
	size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)chain->bytes % page;
	chain->state |= ET_CHAIN_HOLLOW;
	if (chain->start >= skipped + page)
		madvise(chain->bytes + skipped, (chain->start - skipped) / page * page,
		        MADV_DONTNEED);
}
