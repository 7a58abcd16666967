/* What servers and pools have in common: hooks, and the calls that those have paused. */
#ifndef ET_RPC_HOOKS_H
#define ET_RPC_HOOKS_H

#include "sys/queue.h"

#include <event2/rpc.h>

#include "sys/hash.h"

/* The next step of a call, once its hooks have decided. */
typedef void et_rpc_step(void *call, bool go_on);

/* Part of each call. The pointer that hooks get as `call` leads first to a pointer to this. */
struct evrpc_hook_meta {
	struct evhttp_connection *connection;
	struct et_rpc_metadata *metadata;

	/* While it is paused */
	TAILQ_ENTRY(evrpc_hook_meta) link;
	struct et_hash_entry entry;
	void *call;
	et_rpc_step *next_step;
};

/* The start of an evrpc_base or evrpc_pool, which is one block, freed with its last reference. */
struct et_rpc_owner {
	TAILQ_HEAD(, et_rpc_hook) hooks[2]; /* By EVRPC_HOOK_TYPE. */
	TAILQ_HEAD(, evrpc_hook_meta) paused;
	struct et_hash_table paused_by_call;
	unsigned references;
	unsigned
		runs; /* How many calls are in a hook. A removed hook stays listed until none is. */
	bool closed;  /* The program has freed it, and must hear nothing more. */
};

/* A zeroed block of `size` bytes that starts with an owner with one reference, or NULL. */
void *et_rpc_owner_new(size_t size);
void et_rpc_owner_hold(struct et_rpc_owner *owner);
void et_rpc_owner_release(struct et_rpc_owner *owner);

/* Marks it closed and terminates the paused calls. */
void et_rpc_owner_close(struct et_rpc_owner *owner);

/* Runs the hooks and then `next_step`; or returns true, if a hook has put that off. A call whose
 * owner is closed does not go on. The call holds a reference to the owner. */
bool et_rpc_run_hooks(struct et_rpc_owner *owner, enum EVRPC_HOOK_TYPE type, void *call,
                      struct evhttp_request *request, struct evbuffer *body,
                      et_rpc_step *next_step);

void et_rpc_free_metadata(struct evrpc_hook_meta *meta);

#endif
