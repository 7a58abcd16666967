#include "http/lock.h"

#include <errno.h>

#include "stream/lock.h"
#include "sys/alloc.h"

int
et_http_lock_new(struct bufferevent *bev, struct et_http_lock **lock)
{
	struct et_lock *stream_lock = et_stream_requested_lock(bev);
	*lock = NULL;
	if (stream_lock == NULL)
		return 0;
	if ((*lock = et_malloc(sizeof **lock)) == NULL)
		return -ENOMEM;
	**lock =
		(struct et_http_lock){ .stream_lock = et_lock_share(stream_lock), .references = 1 };
	return 0;
}

void
et_http_lock_slowly(struct et_http_lock *lock, enum et_http_caller caller)
{
	et_lock(lock->stream_lock);
	if (lock->depth++ > 0)
		return;
	if (caller == ET_HTTP_LOOP_THREAD)
		lock->loop_thread = et_thread_id();
	lock->worker_has_it = lock->loop_thread != et_thread_id();
}

void
et_http_unlock_slowly(struct et_http_lock *lock)
{
	struct et_lock *stream_lock = lock->stream_lock;
	bool unused = --lock->depth == 0 && lock->references == 0;
	et_unlock(stream_lock);
	if (unused) {
		et_lock_free(stream_lock);
		et_free(lock);
	}
}

void
et_http_lock_free(struct et_http_lock *lock)
{
	if (lock == NULL)
		return;
	et_http_lock_slowly(lock, ET_HTTP_ANY_THREAD);
	lock->references--;
	et_http_unlock_slowly(lock);
}
