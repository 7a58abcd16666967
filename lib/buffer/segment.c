#include "buffer/segment.h"

#include "buffer/change.h"
#include "buffer/queue.h"
#include "sys/env.h"
#include "sys/file.h"

struct evbuffer_file_segment {
	atomic_uint references;
	unsigned flags;
	int fd;
	ev_off_t offset, length;
	ev_off_t read_under; /* The length below which it is read into memory. */

	struct et_lock *lock;    /* Guards changes to the rest. */
	atomic_int duplicate;    /* Of `fd`, or negative. */
	unsigned char *contents; /* What the library may read: a copy, or see map_for_library. */
	unsigned char *mapped;
	evbuffer_file_segment_cleanup_cb cleanup;
	void *cleanup_arg;
};

static int
readable_fd(const struct evbuffer_file_segment *segment)
{
	int duplicate = segment->duplicate;
	return duplicate >= 0 ? duplicate : segment->fd;
}

static bool
map_contents(struct evbuffer_file_segment *segment)
{
	if (segment->mapped == NULL && !(segment->flags & EVBUF_FS_DISABLE_MMAP))
		segment->mapped =
			et_file_map(readable_fd(segment), segment->offset, segment->length);
	return segment->mapped != NULL;
}

/* The last resort, where libevent's mapping works and our reads cannot: under a seccomp list, and
 * for a device that can only be mapped. */
static bool
map_for_library(struct evbuffer_file_segment *segment)
{
	if (map_contents(segment))
		segment->contents = segment->mapped;
	return segment->contents != NULL;
}

/* A NUL follows the copy, as zeros follow a mapped file, which programs may take for a string. */
static int
read_contents(struct evbuffer_file_segment *segment)
{
	size_t length = segment->length;
	unsigned char *contents = et_malloc(length + 1);
	if (contents == NULL)
		return -ENOMEM;
	ssize_t got = et_file_read(readable_fd(segment), segment->offset, contents, length, length);
	if (got < 0) {
		et_free(contents);
		return (int)got;
	}
	contents[length] = '\0';
	segment->contents = contents;
	return 0;
}

/* 0 if the file can be read, and reaches to the end of the segment; or -errno. */
static int
check_last_byte(const struct evbuffer_file_segment *segment)
{
	char byte;
	int64_t last = segment->offset + segment->length - 1;
	ssize_t got = et_file_read(readable_fd(segment), last, &byte, 1, 1);
	return got < 0 ? (int)got : 0;
}

/* With no descriptor to spare, one that the segment closes itself will do. */
static int
keep_descriptor(struct evbuffer_file_segment *segment)
{
	int err = check_last_byte(segment);
	if (err != 0)
		return err;
	segment->duplicate = et_file_duplicate(segment->fd);
	bool kept = segment->duplicate >= 0 || segment->flags & EVBUF_FS_CLOSE_ON_FREE;
	return kept ? 0 : read_contents(segment);
}

/* Where libevent maps or reads the file, a program may close its descriptor afterwards. This makes
 * the segment independent of it. */
static int
detach_locked(struct evbuffer_file_segment *segment)
{
	if (segment->contents != NULL || segment->duplicate >= 0 || segment->length == 0)
		return 0;
	if ((uint64_t)segment->length > EV_SSIZE_MAX)
		return -EOVERFLOW;
	if (et_classic_io())
		return map_for_library(segment) ? 0 : read_contents(segment);
	bool is_read =
		segment->length < segment->read_under || segment->flags & EVBUF_FS_DISABLE_MMAP;
	int err = is_read ? read_contents(segment) : keep_descriptor(segment);
	return err == -EINVAL && map_for_library(segment) ? 0 : err;
}

/* Makes the segment's `contents` or `mapped` hold its bytes. */
static int
expose_locked(struct evbuffer_file_segment *segment)
{
	int err = detach_locked(segment);
	if (err != 0 || segment->contents != NULL || segment->mapped != NULL)
		return err;
	/* Past the end of a file, mmap succeeds and reading the memory raises SIGBUS. */
	if ((err = check_last_byte(segment)) != 0)
		return err;
	return map_contents(segment) ? 0 : read_contents(segment);
}

/* Detaches the chain's segment, and gives the chain its bytes if they are in memory then. */
static int
detach_chain(struct et_foreign_chain *file)
{
	struct evbuffer_file_segment *segment = file->segment;
	et_lock(segment->lock);
	int err = detach_locked(segment);
	if (segment->contents != NULL)
		file->chain.bytes = segment->contents + file->offset;
	et_unlock(segment->lock);
	return err;
}

unsigned char *
et_segment_chain_expose(struct et_chain *chain)
{
	struct et_foreign_chain *file = et_chain_foreign(chain);
	struct evbuffer_file_segment *segment = file->segment;
	et_lock(segment->lock);
	int err = expose_locked(segment);
	unsigned char *bytes = segment->contents != NULL ? segment->contents : segment->mapped;
	et_unlock(segment->lock);
	if (err == 0)
		return bytes + file->offset + chain->start;
	errno = -err;
	return NULL;
}

static int
set_up(struct evbuffer_file_segment *segment)
{
	if (segment->offset < 0)
		return -EINVAL;
	if (segment->length == -1) {
		int64_t size = et_file_size(segment->fd);
		if (size < 0)
			return (int)size;
		segment->length = size - segment->offset;
	}
	if (segment->length < 0 || segment->length > et_file_max_offset() - segment->offset)
		return -EINVAL;

	if (!(segment->flags & EVBUF_FS_DISABLE_LOCKING) && et_locks_available() &&
	    (segment->lock = et_lock_new(ET_LOCK_SIMPLE)) == NULL)
		return -ENOMEM;
	return segment->flags & EVBUF_FS_DISABLE_SENDFILE || !ET_HAS_SENDFILE
	               ? detach_locked(segment)
	               : 0;
}

struct evbuffer_file_segment *
evbuffer_file_segment_new(int fd, ev_off_t offset, ev_off_t length, unsigned flags)
{
	struct evbuffer_file_segment *segment = et_malloc(sizeof *segment);
	if (segment == NULL)
		return NULL;
	*segment = (struct evbuffer_file_segment){ .references = 1,
		                                   .duplicate = -1,
		                                   .flags = flags,
		                                   .fd = fd,
		                                   .offset = offset,
		                                   .length = length,
		                                   .read_under = ET_FILE_LARGE };
	int err = set_up(segment);
	if (err == 0)
		return segment;
	et_lock_free(segment->lock);
	et_free(segment);
	errno = -err;
	return NULL;
}

void
evbuffer_file_segment_free(struct evbuffer_file_segment *seg)
{
	if (--seg->references > 0)
		return;
	if (seg->contents != seg->mapped)
		et_free(seg->contents);
	if (seg->mapped != NULL)
		et_file_unmap(seg->mapped, seg->length);
	if (seg->duplicate >= 0)
		et_file_close(seg->duplicate);
	if (seg->flags & EVBUF_FS_CLOSE_ON_FREE && seg->fd >= 0)
		et_file_close(seg->fd);
	if (seg->cleanup != NULL)
		seg->cleanup(seg, (int)seg->flags, seg->cleanup_arg);
	et_lock_free(seg->lock);
	et_free(seg);
}

void
evbuffer_file_segment_add_cleanup_cb(struct evbuffer_file_segment *seg,
                                     evbuffer_file_segment_cleanup_cb cb, void *arg)
{
	et_lock(seg->lock);
	seg->cleanup = cb;
	seg->cleanup_arg = arg;
	et_unlock(seg->lock);
}

static struct et_chain *
new_unloaded_chain(struct evbuffer_file_segment *segment, ev_off_t offset, size_t len,
                   bool for_sendfile)
{
	struct et_foreign_chain *file = et_chain_new_foreign(ET_CHAIN_FILE, NULL, 0, len);
	if (file == NULL)
		return NULL;
	file->segment = segment;
	file->offset = offset;
	file->window = NULL;
	file->chain.for_sendfile = for_sendfile;
	segment->references++;
	return &file->chain;
}

struct et_chain *
et_segment_chain_prefix(struct et_chain *chain, size_t len)
{
	struct et_foreign_chain *file = et_chain_foreign(chain);
	return new_unloaded_chain(file->segment, file->offset + chain->start, len, true);
}

int
et_segment_chain_locate(const struct et_chain *chain, size_t index, int64_t *offset)
{
	const struct et_foreign_chain *file = (const struct et_foreign_chain *)chain;
	*offset = file->segment->offset + file->offset + index;
	return readable_fd(file->segment);
}

static bool
allows_sendfile(const struct evbuffer_file_segment *segment)
{
	return ET_HAS_SENDFILE && !(segment->flags & EVBUF_FS_DISABLE_SENDFILE);
}

bool
et_segment_chain_allows_sendfile(const struct et_chain *chain)
{
	return allows_sendfile(((const struct et_foreign_chain *)chain)->segment);
}

static int
add_segment_locked(struct evbuffer *buf, struct evbuffer_file_segment *segment, ev_off_t offset,
                   ev_off_t length)
{
	if (offset < 0 || offset > segment->length || length > segment->length - offset)
		return -EINVAL;
	if (length < 0)
		length = segment->length - offset;
	int err =
		(uint64_t)length > EV_SSIZE_MAX ? -EOVERFLOW : et_buffer_check_append(buf, length);
	if (err != 0 || length == 0)
		return err;

	bool for_sendfile = et_buffer_is(buf, ET_BUFFER_DRAINS_TO_FD) && allows_sendfile(segment);
	struct et_chain *chain = new_unloaded_chain(segment, offset, length, for_sendfile);
	if (chain == NULL)
		return -ENOMEM;
	if (!for_sendfile && (err = detach_chain(et_chain_foreign(chain))) != 0) {
		et_chain_release_all(chain);
		return err;
	}
	if (et_chain_is_unloaded(chain))
		buf->flags |= ET_BUFFER_MAY_HAVE_UNLOADED;
	et_queue_link(buf, chain, chain, length);
	et_buffer_report_added(buf, length);
	return 0;
}

int
evbuffer_add_file_segment(struct evbuffer *buf, struct evbuffer_file_segment *seg, ev_off_t offset,
                          ev_off_t length)
{
	et_buffer_enter(buf);
	return et_buffer_leave_with(buf, add_segment_locked(buf, seg, offset, length));
}

int
evbuffer_add_file(struct evbuffer *outbuf, int fd, ev_off_t offset, ev_off_t length)
{
	struct evbuffer_file_segment *segment =
		evbuffer_file_segment_new(fd, offset, length, EVBUF_FS_CLOSE_ON_FREE);
	if (segment == NULL)
		return -1;
	/* A program may keep many segments, each with a descriptor. This one is only to be sent. */
	segment->read_under = ET_FILE_WORTH_SENDING;
	et_buffer_enter(outbuf);
	int err = add_segment_locked(outbuf, segment, 0, -1);
	if (err != 0)
		segment->flags = 0; /* The descriptor stays the caller's. */
	evbuffer_file_segment_free(segment);
	return et_buffer_leave_with(outbuf, err);
}
