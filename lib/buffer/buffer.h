/* An evbuffer, and what a stream needs of the two that it embeds. Calls here expect the lock to be
 * held. The struct is here for that embedding and for inlining; only lib/buffer names its fields.
 *
 * A buffer is a list of chains (chain.h). Each is one extent, as evbuffer_peek shows them:
 *
 *   first                      last                  spare
 *   [drained|bytes] --> ... --> [bytes|room]          [room]
 *
 * No chain in the list is empty, and `length` is the sum of their lengths. Room that was reserved
 * beyond the last chain waits in `spare`, and joins the list with its first byte. A drained chain
 * whose release could call the program waits in `retired` until the call reports (change.h). */
#ifndef ET_BUFFER_BUFFER_H
#define ET_BUFFER_BUFFER_H

#include <event2/buffer.h>

#include "sys/iovec.h"
#include "sys/lock.h"

/* How a buffer reaches the object that embeds it, which ET_CONTAINER_OF finds.
 *
 * The first three run with the lock held, and the buffer is still in use when they return. So an
 * owner that loses its last reference here must be destroyed later, by code that takes the lock
 * first. */
struct et_buffer_owner {
	/* After each change of a kind given to et_buffer_tell_owner. It follows the program's
	 * callbacks, but is never deferred. The owner is not pinned for it. */
	void (*changed)(struct evbuffer *buf, size_t added, size_t deleted);

	/* Around the program's callbacks, and while a deferred one is queued. */
	void (*pin)(struct evbuffer *buf);
	void (*unpin)(struct evbuffer *buf);

	/* The program gave the buffer a lock, which the owner must hold from now on to touch it. */
	void (*got_lock)(struct evbuffer *buf);

	/* Optional. evbuffer_add_buffer, with both locks held, is about to move all of `buf` to a
	 * buffer that has an owner too. */
	void (*moving)(struct evbuffer *buf, struct evbuffer *to);
};

enum et_buffer_flag {
	ET_BUFFER_FRONT_FROZEN = 1 << 0,
	ET_BUFFER_END_FROZEN = 1 << 1,
	ET_BUFFER_DRAINS_TO_FD = 1 << 2,
	ET_BUFFER_TELL_ADDS = 1 << 3,
	ET_BUFFER_TELL_DRAINS = 1 << 4,
	ET_BUFFER_HAS_CALLBACKS = 1 << 5,
	ET_BUFFER_MAY_HAVE_UNLOADED = 1 << 6, /* File bytes that are not in memory. */
	ET_BUFFER_HAS_RETIRED = 1 << 7,
	ET_BUFFER_FREED = 1 << 8,
	ET_BUFFER_LOCK_UNASKED = 1 << 9, /* Its lock came from its stream's other buffer. */
	ET_BUFFER_EXAMINED = 1 << 10, /* The program looked at its bytes. The owner clears this. */
	ET_BUFFER_COLLECTING = 1 << 11, /* Bytes that are read now will wait for more. */
};

/* A byte of a buffer. Just past the last one, `chain` is NULL. */
struct et_cursor {
	struct et_chain *chain;
	size_t index; /* Into chain->bytes. */
	size_t pos;   /* From the front of the buffer. */
};

struct evbuffer {
	struct et_chain *first, *last; /* None of the chains is empty. */
	size_t length;
	struct et_lock *lock;
	uint16_t flags;
	uint16_t scanned_style;
	unsigned references;      /* The creator, calls in progress and a queued callback. */
	struct et_cursor scanned; /* No line of scanned_style ends before this. Unset at pos 0. */
	struct et_chain *spare;   /* Empty room that follows the last chain's. */
	struct et_chain *retired; /* Unlinked, newest first; their cleanups have yet to run. */
	const struct et_buffer_owner *owner;
	struct et_buffer_callbacks *callbacks;
	int max_read; /* Negative until the program sets it. */
};

/* Cannot fail. The buffer takes its own reference to `lock`, which may be NULL. */
static inline void
et_buffer_init(struct evbuffer *buf, struct et_lock *lock, const struct et_buffer_owner *owner)
{
	*buf = (struct evbuffer){
		.lock = et_lock_share(lock), .references = 1, .owner = owner, .max_read = -1
	};
}

/* Frees all that the buffer holds, running reference cleanups but no callbacks or owner hooks. */
void et_buffer_release(struct evbuffer *buf);

/* For an owner that gets its lock late. A lock that the buffer has already stays. */
static inline void
et_buffer_share_lock(struct evbuffer *buf, struct et_lock *lock)
{
	if (buf->lock == NULL)
		buf->lock = et_lock_share(lock);
}

static inline size_t
et_buffer_length(const struct evbuffer *buf)
{
	return buf->length;
}

/* NULL if it has none. */
static inline struct et_lock *
et_buffer_lock(const struct evbuffer *buf)
{
	return buf->lock;
}

static inline const struct et_buffer_owner *
et_buffer_owner(const struct evbuffer *buf)
{
	return buf->owner;
}

/* What evbuffer_set_max_read was given, or negative. */
static inline int
et_buffer_max_read(const struct evbuffer *buf)
{
	return buf->max_read;
}

static inline void
et_buffer_set_max_read(struct evbuffer *buf, int max)
{
	buf->max_read = max;
}

/* Turns flags on or off. */
static inline void
et_buffer_set(struct evbuffer *buf, unsigned flags, bool on)
{
	buf->flags = on ? buf->flags | flags : buf->flags & ~flags;
}

static inline bool
et_buffer_is(const struct evbuffer *buf, unsigned flags)
{
	return (buf->flags & flags) != 0;
}

/* Chooses the changes that reach owner->changed: TELL_ADDS, TELL_DRAINS, both or (as at first)
 * neither. The others cost nothing, so an owner may switch them as its state changes. */
static inline void
et_buffer_tell_owner(struct evbuffer *buf, unsigned changes)
{
	buf->flags = (buf->flags & ~(ET_BUFFER_TELL_ADDS | ET_BUFFER_TELL_DRAINS)) | changes;
}

/* Frees room that was reserved and not committed. */
void et_buffer_drop_spare(struct evbuffer *buf);

/* evbuffer_remove_buffer between two different buffers, whatever is frozen. The count or -errno. */
ssize_t et_buffer_move(struct evbuffer *from, struct evbuffer *to, size_t limit);

/* Descriptor I/O. Each call makes one transfer whatever is frozen, runs callbacks as any change
 * does, and returns the count or -errno. The caller keeps the owner pinned. */

enum { ET_BUFFER_LARGEST_READ = 256 * 1024 };

enum et_buffer_io {
	ET_IO_SOCKET, /* recv, send, sendmsg: no waiting, no SIGPIPE. May give -ENOTSOCK. */
	ET_IO_PLAIN,  /* readv, writev. */
};

/* Reads up to `limit` bytes, which is not 0; 0 is end of file. A limit up to LARGEST_READ costs
 * nothing extra: bytes that fill little of it are copied to storage that suits them. */
ssize_t et_buffer_read(struct evbuffer *buf, evutil_socket_t fd, size_t limit,
                       enum et_buffer_io how);

/* Writes and drains up to `limit` bytes. Neither that nor the length is 0. */
ssize_t et_buffer_write(struct evbuffer *buf, evutil_socket_t fd, size_t limit,
                        enum et_buffer_io how);

/* Whether the next write may be a sendfile. That waits on a blocking descriptor even under
 * IO_SOCKET, and never gives -ENOTSOCK. It raises SIGPIPE only under IO_PLAIN. */
bool et_buffer_starts_with_file(const struct evbuffer *buf);

/* Whether it holds 1 to `max_chains` chains of its own, so that draining calls nothing of the
 * program's. */
bool et_buffer_is_plain_memory(const struct evbuffer *buf, int max_chains);

/* The address of the byte at `offset`, which is below the length, with *len set to how many lie
 * together from there. NULL, with *len set all the same, for a file's: copy those out. */
const void *et_buffer_bytes_at(const struct evbuffer *buf, size_t offset, size_t *len);

/* The halves of et_buffer_write, for a caller that makes the system call. The first fills up to
 * `max` vectors with up to `limit` bytes, stopping at unloaded file data, and returns how many. */
int et_buffer_gather(const struct evbuffer *buf, struct iovec *vectors, int max, size_t limit);
void et_buffer_written(struct evbuffer *buf, size_t len);

#endif
