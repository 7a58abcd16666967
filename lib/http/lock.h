/* What lets other threads reply on a server connection whose bufferevent is BEV_OPT_THREADSAFE.
 *
 * The bufferevent's own lock guards the connection and its requests, so there is no order to keep.
 * A request may outlive both, so each has a reference to the lock. The rules:
 *
 * - The loop's thread has the lock while it has entered the connection, and any thread during a
 * reply call.
 * - It is let go around the program's callbacks, which are thus locked only if the bufferevent's
 * are.
 * - A worker, which is any other thread, only queues output. What ends an exchange, frees the
 *   connection or changes the server is left to the loop.
 *
 * Any other connection has a NULL lock, which every call here accepts. */
#ifndef ET_HTTP_LOCK_H
#define ET_HTTP_LOCK_H

#include <event2/bufferevent.h>

#include "event/callee.h"
#include "sys/lock.h"

struct et_http_lock {
	struct et_lock *stream_lock; /* Guards the other fields too. */
	unsigned references, depth;
	unsigned long loop_thread; /* The last that entered the connection. */
	bool worker_has_it;
};

/* Sets *lock to suit `bev`. 0 or -ENOMEM. */
int et_http_lock_new(struct bufferevent *bev, struct et_http_lock **lock);

/* The caller has the lock. */
static inline struct et_http_lock *
et_http_lock_share(struct et_http_lock *lock)
{
	if (lock != NULL)
		lock->references++;
	return lock;
}

/* The last reference frees it, once it is unlocked. */
void et_http_lock_free(struct et_http_lock *lock);

enum et_http_caller { ET_HTTP_LOOP_THREAD, ET_HTTP_ANY_THREAD };

void et_http_lock_slowly(struct et_http_lock *lock, enum et_http_caller caller);
void et_http_unlock_slowly(struct et_http_lock *lock);

/* Returns `lock`, since what led to it may be gone by the unlock. */
static inline struct et_http_lock *
et_http_lock(struct et_http_lock *lock, enum et_http_caller caller)
{
	if (et_unlikely(lock != NULL))
		et_http_lock_slowly(lock, caller);
	return lock;
}

static inline void
et_http_unlock(struct et_http_lock *lock)
{
	if (et_unlikely(lock != NULL))
		et_http_unlock_slowly(lock);
}

/* The caller has the lock. */
static inline bool
et_http_on_worker(const struct et_http_lock *lock)
{
	return et_unlikely(lock != NULL) && lock->worker_has_it;
}

/* ET_CALL_PROGRAM, unlocked. `statement` must read nothing that a reply call writes. */
#define ET_HTTP_CALL_PROGRAM(entered_connection, function, statement)                              \
	do {                                                                                       \
		struct et_http_lock *lock_ = (entered_connection)->lock;                           \
		unsigned depth_ = et_unlikely(lock_ != NULL) ? lock_->depth : 0;                   \
		for (unsigned i_ = 0; i_ < depth_; i_++)                                           \
			et_http_unlock_slowly(lock_);                                              \
		ET_CALL_PROGRAM(function, -1, statement);                                          \
		for (unsigned i_ = 0; i_ < depth_; i_++)                                           \
			et_http_lock_slowly(lock_, ET_HTTP_LOOP_THREAD);                           \
	} while (0)

#endif
