#include "buffer/chain.h"

struct et_chain *
et_chain_new_view(struct et_chain *viewed)
{
	struct et_foreign_chain *view =
		et_chain_new_foreign(ET_CHAIN_VIEW, viewed->bytes, viewed->start, viewed->end);
	if (view == NULL)
		return NULL;
	view->viewed = viewed;
	if (atomic_load_explicit(&viewed->holders, memory_order_relaxed) == 0)
		atomic_store_explicit(&viewed->holders, 2, memory_order_relaxed);
	else
		viewed->holders++;
	return &view->chain;
}

static void
release(struct et_chain *chain)
{
	if (atomic_load_explicit(&chain->holders, memory_order_relaxed) > 0 && --chain->holders > 0)
		return;

	struct et_foreign_chain *foreign = et_chain_foreign(chain);
	switch ((enum et_chain_kind)chain->kind) {
	case ET_CHAIN_OWN:
		et_chain_free_own(chain);
		return;
	case ET_CHAIN_REFERENCE:
		if (foreign->cleanup != NULL)
			foreign->cleanup(chain->bytes, chain->end, foreign->arg);
		break;
	case ET_CHAIN_FILE:
		et_free(foreign->window);
		evbuffer_file_segment_free(foreign->segment);
		break;
	case ET_CHAIN_VIEW:
		release(foreign->viewed);
		break;
	}
	et_cache_give(ET_FREE_LIST_FOREIGN, foreign, sizeof *foreign);
}

void
et_chain_release_all(struct et_chain *chain)
{
	while (chain != NULL) {
		struct et_chain *next = chain->next;
		release(chain);
		chain = next;
	}
}
