#include "rpc/hooks.h"

#include <errno.h>
#include <string.h>

#include "event/callee.h"
#include "sys/alloc.h"
#include "sys/log.h"

struct et_rpc_hook {
	TAILQ_ENTRY(et_rpc_hook) link;
	int (*cb)(void *, struct evhttp_request *, struct evbuffer *, void *); /* NULL: removed. */
	void *arg;
};

/* One entry of a call's metadata. The key follows the data. */
struct et_rpc_note {
	struct et_rpc_note *next;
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
et_rpc_owner_release(struct et_rpc_owner *owner)
{
	if (--owner->references > 0)
		return;
	free_hooks(owner, false);
	et_map_clear(&owner->is_paused);
	et_free(owner);
}

static void
resume(struct et_rpc_owner *owner, struct evrpc_hook_meta *meta, bool go_on)
{
	TAILQ_REMOVE(&owner->paused, meta, link);
	et_map_erase(&owner->is_paused, (uintptr_t)meta->call);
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
	/* The entry is made now, since a pause cannot be refused once a hook counts on it. */
	bool may_run = TAILQ_EMPTY(&owner->hooks[type]) ||
	               et_map_put(&owner->is_paused, (uintptr_t)call, false);
	int result = may_run ? EVRPC_CONTINUE : EVRPC_TERMINATE;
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
		et_map_erase(&owner->is_paused, (uintptr_t)call);
		next_step(call, result == EVRPC_CONTINUE && !owner->closed);
		return false;
	}
	struct evrpc_hook_meta *meta = meta_of(call);
	meta->call = call;
	meta->next_step = next_step;
	TAILQ_INSERT_TAIL(&owner->paused, meta, link);
	*et_map_find(&owner->is_paused, (uintptr_t)call) = true;
	return true;
}

/* `call` may have ended, so it is only compared until it is found. */
int
evrpc_resume_request(void *owner, void *call, enum EVRPC_HOOK_RESULT result)
{
	struct et_rpc_owner *self = owner;
	const int64_t *is_paused = et_map_find(&self->is_paused, (uintptr_t)call);
	if (is_paused == NULL || !*is_paused)
		return -1;
	resume(self, meta_of(call), result != EVRPC_TERMINATE);
	return 0;
}

static struct et_rpc_note *
find_note(struct evrpc_hook_meta *meta, const char *key)
{
	struct et_rpc_note *note = meta->notes;
	while (note != NULL && strcmp(note->data + note->size, key) != 0)
		note = note->next;
	return note;
}

#undef evrpc_hook_add_meta

void
evrpc_hook_add_meta(void *call, const char *key, const void *data, size_t size)
{
	struct evrpc_hook_meta *meta = meta_of(call);
	if (find_note(meta, key) != NULL)
		return;
	size_t key_size = strlen(key) + 1, overhead = sizeof(struct et_rpc_note) + key_size;
	struct et_rpc_note *note = size <= SIZE_MAX - overhead ? et_malloc(overhead + size) : NULL;
	if (note == NULL) {
		et_fail(-ENOMEM, "evrpc_hook_add_meta");
		return;
	}
	note->next = meta->notes;
	note->size = size;
	if (size > 0)
		memcpy(note->data, data, size);
	memcpy(note->data + size, key, key_size);
	meta->notes = note;
}

int
evrpc_hook_find_meta(void *call, const char *key, void **data, size_t *size)
{
	struct et_rpc_note *note = find_note(meta_of(call), key);
	if (note == NULL)
		return -1;
	*data = note->data;
	*size = note->size;
	return 0;
}

void
et_rpc_free_notes(struct evrpc_hook_meta *meta)
{
	while (meta->notes != NULL) {
		struct et_rpc_note *note = meta->notes;
		meta->notes = note->next;
		et_free(note);
	}
}

struct evhttp_connection *
evrpc_hook_get_connection(void *call)
{
	return meta_of(call)->connection;
}
