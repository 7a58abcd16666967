#include "buffer/segment.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "buffer/change.h"
#include "buffer/queue.h"
#include "sys/env.h"

#ifdef HAVE_SYS_SENDFILE_H
enum { HAS_SENDFILE = true };
#else
enum { HAS_SENDFILE = false };
#endif

/* Below this, a copy costs less than making and removing a mapping. */
enum { SMALLEST_MAPPED = 128 * 1024 };

struct evbuffer_file_segment {
	atomic_uint references;
	unsigned flags;
	int fd;
	ev_off_t offset, length;

	struct et_lock *lock; /* Guards the rest. */
	unsigned char *contents;
	bool mapped;
	evbuffer_file_segment_cleanup_cb cleanup;
	void *cleanup_arg;
};

/* A mapping begins on a page, this far before the contents. */
static size_t
mapping_lead(const struct evbuffer_file_segment *segment)
{
	return segment->offset % sysconf(_SC_PAGESIZE);
}

static bool
map_contents(struct evbuffer_file_segment *segment)
{
	size_t lead = mapping_lead(segment);
	unsigned char *mapping = mmap(NULL, lead + segment->length, PROT_READ, MAP_PRIVATE,
	                              segment->fd, segment->offset - lead);
	segment->mapped = mapping != MAP_FAILED;
	if (segment->mapped)
		segment->contents = mapping + lead;
	return segment->mapped;
}

/* pread, in the calls that a seccomp list for libevent allows. */
static ssize_t
seek_and_read(int fd, void *out, size_t len, off_t offset)
{
	off_t before = lseek(fd, 0, SEEK_CUR);
	if (before < 0 || lseek(fd, offset, SEEK_SET) < 0)
		return -1;
	ssize_t got = read(fd, out, len);
	return lseek(fd, before, SEEK_SET) < 0 ? -1 : got;
}

static int
read_contents(struct evbuffer_file_segment *segment, ssize_t (*read_at)(int, void *, size_t, off_t))
{
	size_t length = segment->length;
	unsigned char *contents = et_malloc(length);
	if (contents == NULL)
		return -ENOMEM;
	for (size_t done = 0; done < length;) {
		ssize_t got = read_at(segment->fd, contents + done, length - done,
		                      segment->offset + done);
		if (got > 0) {
			done += got;
		} else if (got == 0 || errno != EINTR) {
			int err = got == 0 ? -EIO : -errno;
			et_free(contents);
			return err;
		}
	}
	segment->contents = contents;
	return 0;
}

static int
load_locked(struct evbuffer_file_segment *segment)
{
	if (segment->contents != NULL || segment->length == 0)
		return 0;
	if ((uint64_t)segment->length > EV_SSIZE_MAX)
		return -EOVERFLOW;
	bool may_map = !(segment->flags & EVBUF_FS_DISABLE_MMAP);
	if (et_env_switch("EVENTAIL_CLASSIC_IO"))
		return may_map && map_contents(segment) ? 0 : read_contents(segment, seek_and_read);
	if (segment->length < SMALLEST_MAPPED)
		return read_contents(segment, pread);

	/* Past the end of a file, mmap succeeds and reading the memory raises SIGBUS. */
	struct stat file;
	if (fstat(segment->fd, &file) != 0)
		return -errno;
	if (S_ISREG(file.st_mode) && file.st_size < segment->offset + segment->length)
		return -EIO;
	return may_map && map_contents(segment) ? 0 : read_contents(segment, pread);
}

static int
load(struct evbuffer_file_segment *segment)
{
	et_lock(segment->lock);
	int err = load_locked(segment);
	et_unlock(segment->lock);
	return err;
}

static int
load_chain(struct et_foreign_chain *file)
{
	int err = load(file->segment);
	if (err == 0)
		file->chain.bytes = file->segment->contents + file->offset;
	return err;
}

int
et_segment_load_chains(struct evbuffer *buf, size_t len)
{
	struct et_chain *chain = buf->first;
	for (size_t passed = 0; chain != NULL && passed < len; chain = chain->next) {
		int err = et_chain_is_unloaded(chain) ? load_chain(et_chain_foreign(chain)) : 0;
		if (err != 0)
			return err;
		passed += et_chain_len(chain);
	}
	if (chain == NULL)
		buf->flags &= ~ET_BUFFER_MAY_HAVE_UNLOADED;
	return 0;
}

static int
set_up(struct evbuffer_file_segment *segment)
{
	if (segment->offset < 0)
		return -EINVAL;
	if (segment->length == -1) {
		struct stat file;
		if (fstat(segment->fd, &file) != 0)
			return -errno;
		segment->length = file.st_size - segment->offset;
	}
	off_t end;
	if (segment->length < 0 || __builtin_add_overflow(segment->offset, segment->length, &end))
		return -EINVAL;

	if (!(segment->flags & EVBUF_FS_DISABLE_LOCKING) && et_locks_available() &&
	    (segment->lock = et_lock_new(ET_LOCK_SIMPLE)) == NULL)
		return -ENOMEM;
	return segment->flags & EVBUF_FS_DISABLE_SENDFILE || !HAS_SENDFILE ? load(segment) : 0;
}

struct evbuffer_file_segment *
evbuffer_file_segment_new(int fd, ev_off_t offset, ev_off_t length, unsigned flags)
{
	struct evbuffer_file_segment *segment = et_malloc(sizeof *segment);
	if (segment == NULL)
		return NULL;
	*segment = (struct evbuffer_file_segment){
		.references = 1, .flags = flags, .fd = fd, .offset = offset, .length = length
	};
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
	if (seg->mapped)
		munmap(seg->contents - mapping_lead(seg), mapping_lead(seg) + seg->length);
	else
		et_free(seg->contents);
	if (seg->flags & EVBUF_FS_CLOSE_ON_FREE && seg->fd >= 0)
		close(seg->fd);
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
new_unloaded_chain(struct evbuffer_file_segment *segment, ev_off_t offset, size_t len)
{
	struct et_foreign_chain *file = et_chain_new_foreign(ET_CHAIN_FILE, NULL, 0, len);
	if (file == NULL)
		return NULL;
	file->segment = segment;
	file->offset = offset;
	segment->references++;
	return &file->chain;
}

struct et_chain *
et_segment_chain_prefix(struct et_chain *chain, size_t len)
{
	struct et_foreign_chain *file = et_chain_foreign(chain);
	return new_unloaded_chain(file->segment, file->offset + chain->start, len);
}

int
et_segment_chain_locate(struct et_chain *chain, off_t *offset)
{
	struct et_foreign_chain *file = et_chain_foreign(chain);
	*offset = file->segment->offset + file->offset + chain->start;
	return file->segment->fd;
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

	struct et_chain *chain = new_unloaded_chain(segment, offset, length);
	if (chain == NULL)
		return -ENOMEM;
	if (HAS_SENDFILE && et_buffer_is(buf, ET_BUFFER_DRAINS_TO_FD) &&
	    !(segment->flags & EVBUF_FS_DISABLE_SENDFILE)) {
		buf->flags |= ET_BUFFER_MAY_HAVE_UNLOADED;
	} else if ((err = load_chain(et_chain_foreign(chain))) != 0) {
		et_chain_release_all(chain);
		return err;
	}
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
	et_buffer_enter(outbuf);
	int err = add_segment_locked(outbuf, segment, 0, -1);
	if (err != 0)
		segment->flags = 0; /* The descriptor stays the caller's. */
	evbuffer_file_segment_free(segment);
	return et_buffer_leave_with(outbuf, err);
}
