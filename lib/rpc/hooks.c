/* Hooks see each call's body on its way in or out, and may let it go on, end it or pause it.
 *
 *   in a hook --EVRPC_CONTINUE from the last, or EVRPC_TERMINATE--> next step
 *   in a hook --EVRPC_PAUSE--> paused --evrpc_resume_request, or the owner is freed--> next step
 *
 * A call is in the owner's `paused` list and table exactly while it is paused. The list gives the
 * order in which to end them. The table lets evrpc_resume_request refuse a pointer that is no
 * paused call without following it. */
#include "rpc/hooks.h"

#include <errno.h>
#include <string.h>

#include "event/callee.h"
#include "sys/alloc.h"
#include "sys/assert.h"
#include "sys/log.h"

struct et_rpc_hook {
	TAILQ_ENTRY(et_rpc_hook) link;
	int (*cb)(void *, struct evhttp_request *, struct evbuffer *, void *); /* NULL: removed. */
	void *arg;
};

/* One entry of a call's metadata. The key follows the data. */
struct et_rpc_metadata {
	struct et_rpc_metadata *next;
	size_t size;
	_Alignas(max_align_t) char data[];
};

static struct evrpc_hook_meta *
meta_of(void *call)
{
	return *(struct evrpc_hook_meta **)call;
}

void *
et_rpc_owner_new(size_t size)
{
	struct et_rpc_owner *owner = et_calloc(1, size);
	if (owner == NULL)
		return NULL;
	TAILQ_INIT(&owner->hooks[EVRPC_INPUT]);
	TAILQ_INIT(&owner->hooks[EVRPC_OUTPUT]);
	TAILQ_INIT(&owner->paused);
	owner->references = 1;
	return owner;
}

static void
free_hooks(struct et_rpc_owner *owner, bool removed_only)
{
	for (size_t type = 0; type < ET_COUNT(owner->hooks); type++) {
		struct et_rpc_hook *hook, *next;
		TAILQ_FOREACH_SAFE(hook, &owner->hooks[type], link, next) {
			if (removed_only && hook->cb != NULL)
				continue;
			TAILQ_REMOVE(&owner->hooks[type], hook, link);
			et_free(hook);
		}
	}
}

void
et_rpc_owner_hold(struct et_rpc_owner *owner)
{
	owner->references++;
}

void
et_rpc_owner_release(struct et_rpc_owner *owner)
{
	if (--owner->references > 0)
		return;
	free_hooks(owner, false);
	et_assert(TAILQ_EMPTY(&owner->paused));
	et_hash_clear(&owner->paused_by_call, NULL);
	et_free(owner);
}

static void
resume(struct et_rpc_owner *owner, struct evrpc_hook_meta *meta, bool go_on)
{
	TAILQ_REMOVE(&owner->paused, meta, link);
	et_hash_remove(&owner->paused_by_call, &meta->entry);
	meta->next_step(meta->call, go_on);
}

void
et_rpc_owner_close(struct et_rpc_owner *owner)
{
	owner->closed = true;
	while (!TAILQ_EMPTY(&owner->paused))
		resume(owner, TAILQ_FIRST(&owner->paused), false);
}

static bool
is_hook_type(enum EVRPC_HOOK_TYPE type)
{
	return type == EVRPC_INPUT || type == EVRPC_OUTPUT;
}

void *
evrpc_add_hook(void *owner, enum EVRPC_HOOK_TYPE type,
               int (*hook)(void *, struct evhttp_request *, struct evbuffer *, void *), void *arg)
{
	struct et_rpc_hook *added = is_hook_type(type) && hook ? et_malloc(sizeof *added) : NULL;
	if (added == NULL)
		return NULL;
	*added = (struct et_rpc_hook){ .cb = hook, .arg = arg };
	TAILQ_INSERT_TAIL(&((struct et_rpc_owner *)owner)->hooks[type], added, link);
	return added;
}

int
evrpc_remove_hook(void *owner, enum EVRPC_HOOK_TYPE type, void *handle)
{
	struct et_rpc_owner *self = owner;
	struct et_rpc_hook *hook = is_hook_type(type) ? TAILQ_FIRST(&self->hooks[type]) : NULL;
	while (hook != NULL && hook != handle)
		hook = TAILQ_NEXT(hook, link);
	if (hook == NULL || hook->cb == NULL)
		return 0;
	hook->cb = NULL;
	if (self->runs == 0)
		free_hooks(self, true);
	return 1;
}

bool
et_rpc_run_hooks(struct et_rpc_owner *owner, enum EVRPC_HOOK_TYPE type, void *call,
                 struct evhttp_request *request, struct evbuffer *body, et_rpc_step *next_step)
{
	int result = EVRPC_CONTINUE;
	owner->runs++;
	for (struct et_rpc_hook *hook = TAILQ_FIRST(&owner->hooks[type]);
	     hook != NULL && result == EVRPC_CONTINUE && !owner->closed;
	     hook = TAILQ_NEXT(hook, link)) {
		if (hook->cb != NULL)
			ET_CALL_PROGRAM(hook->cb, -1,
			                result = hook->cb(call, request, body, hook->arg));
	}
	if (--owner->runs == 0)
		free_hooks(owner, true);

	if (result != EVRPC_PAUSE || owner->closed) {
		next_step(call, result == EVRPC_CONTINUE && !owner->closed);
		return false;
	}
	struct evrpc_hook_meta *meta = meta_of(call);
	meta->call = call;
	meta->next_step = next_step;
	TAILQ_INSERT_TAIL(&owner->paused, meta, link);
	et_hash_add(&owner->paused_by_call, &meta->entry, et_hash_pointer(call));
	return true;
}

/* `call` may have ended, so it is only compared until it is found. */
int
evrpc_resume_request(void *owner, void *call, enum EVRPC_HOOK_RESULT result)
{
	struct et_rpc_owner *self = owner;
	struct et_hash_entry *entry = NULL;
	while ((entry = et_hash_find(&self->paused_by_call, et_hash_pointer(call), entry)) !=
	       NULL) {
		struct evrpc_hook_meta *meta =
			ET_CONTAINER_OF(entry, struct evrpc_hook_meta, entry);
		if (meta->call == call) {
			resume(self, meta, result != EVRPC_TERMINATE);
			return 0;
		}
	}
	return -1;
}

static struct et_rpc_metadata *
find_metadata(struct evrpc_hook_meta *meta, const char *key)
{
	struct et_rpc_metadata *item = meta->metadata;
	while (item != NULL && strcmp(item->data + item->size, key) != 0)
		item = item->next;
	return item;
}

#undef evrpc_hook_add_meta

void
evrpc_hook_add_meta(void *call, const char *key, const void *data, size_t size)
{
	struct evrpc_hook_meta *meta = meta_of(call);
	if (find_metadata(meta, key) != NULL)
		return;
	size_t key_size = strlen(key) + 1, overhead = sizeof(struct et_rpc_metadata) + key_size;
	struct et_rpc_metadata *item =
		size <= SIZE_MAX - overhead ? et_malloc(overhead + size) : NULL;
	if (item == NULL) {
		et_fail(-ENOMEM, "evrpc_hook_add_meta");
		return;
	}
	item->next = meta->metadata;
	item->size = size;
	if (size > 0)
		memcpy(item->data, data, size);
	memcpy(item->data + size, key, key_size);
	meta->metadata = item;
}

int
evrpc_hook_find_meta(void *call, const char *key, void **data, size_t *size)
{
	struct et_rpc_metadata *item = find_metadata(meta_of(call), key);
	if (item == NULL)
		return -1;
	*data = item->data;
	*size = item->size;
	return 0;
}

void
et_rpc_free_metadata(struct evrpc_hook_meta *meta)
{
	while (meta->metadata != NULL) {
		struct et_rpc_metadata *item = meta->metadata;
		meta->metadata = item->next;
		et_free(item);
	}
}

struct evhttp_connection *
evrpc_hook_get_connection(void *call)
{
	return meta_of(call)->connection;
}
