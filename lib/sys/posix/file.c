#include "sys/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h> /* NOLINT(readability-duplicate-include): the system's, for flock. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef HAVE_SYS_SENDFILE_H
#include <sys/sendfile.h>
#endif

#include "sys/alloc.h"
#include "sys/env.h"
#include "sys/posix/result.h"

int
et_file_duplicate(int file)
{
	return et_or_errno(fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

void
et_file_close(int file)
{
	close(file);
}

int64_t
et_file_size(int file)
{
	struct stat status;
	return fstat(file, &status) == 0 ? status.st_size : -errno;
}

int64_t
et_file_max_offset(void)
{
	return sizeof(off_t) < sizeof(int64_t) ? INT32_MAX : INT64_MAX;
}

/* pread, in the calls that a seccomp list for libevent allows. */
static ssize_t
seek_and_read(int file, void *out, size_t len, off_t offset)
{
	off_t before = lseek(file, 0, SEEK_CUR);
	if (before < 0 || lseek(file, offset, SEEK_SET) < 0)
		return -1;
	ssize_t got = read(file, out, len);
	return lseek(file, before, SEEK_SET) < 0 ? -1 : got;
}

/* pread, for a descriptor that has O_DIRECT and so takes only whole, aligned blocks. */
static ssize_t
read_aligned(int file, void *out, size_t len, off_t offset)
{
	enum { BLOCK = 4096, MOST = 256 * 1024 };
	size_t lead = (size_t)(offset % BLOCK);
	size_t size = (lead + ET_MIN(len, (size_t)MOST) + BLOCK - 1) / BLOCK * BLOCK;
	char *memory = et_malloc(size + BLOCK);
	if (memory == NULL)
		return -1;
	char *blocks = memory + (BLOCK - (uintptr_t)memory % BLOCK);
	ssize_t got = pread(file, blocks, size, offset - (off_t)lead);
	int err = errno;
	if (got >= 0) {
		got = (size_t)got > lead ? (ssize_t)ET_MIN(got - lead, len) : 0;
		memcpy(out, blocks + lead, got);
	}
	et_free(memory);
	errno = err;
	return got;
}

ssize_t
et_file_read(int file, int64_t offset, void *out, size_t least, size_t most)
{
	bool classic = et_classic_io();
	size_t done = 0;
	while (done < least) {
		char *next = (char *)out + done;
		off_t at = (off_t)(offset + done);
		ssize_t got = (classic ? seek_and_read : pread)(file, next, most - done, at);
		if (got < 0 && errno == EINVAL && !classic)
			got = read_aligned(file, next, most - done, at);
		if (got > 0)
			done += got;
		else if (got == 0 || errno != EINTR)
			return got == 0 ? -EIO : -errno;
	}
	return (ssize_t)done;
}

static size_t
place_in_page(uint64_t position)
{
	return position % (uint64_t)sysconf(_SC_PAGESIZE);
}

unsigned char *
et_file_map(int file, int64_t offset, size_t len)
{
	size_t lead = place_in_page(offset);
	unsigned char *mapping =
		mmap(NULL, lead + len, PROT_READ, MAP_PRIVATE, file, (off_t)(offset - lead));
	return mapping != MAP_FAILED ? mapping + lead : NULL;
}

void
et_file_unmap(unsigned char *mapped, size_t len)
{
	size_t lead = place_in_page((uintptr_t)mapped);
	munmap(mapped - lead, lead + len);
}

ssize_t
et_file_send(int file, int64_t offset, size_t len, et_socket_t to)
{
#ifdef HAVE_SYS_SENDFILE_H
	ssize_t sent = et_or_errno(sendfile(to, file, &(off_t){ offset }, len));
	if (sent == -EINVAL || sent == -ENOSYS) /* As for a target that was opened to append. */
		return -ENOTSUP;
	return sent == 0 ? -EIO : sent;
#elif defined(__FreeBSD__) || defined(__APPLE__)
	/* Here a length of 0 would mean the whole file, and a call can both send and fail. */
	if (len == 0)
		return 0;
#ifdef __APPLE__
	off_t sent = (off_t)len;
	int err = et_or_errno(sendfile(file, to, offset, &sent, NULL, 0));
#else
	off_t sent = 0;
	int err = et_or_errno(sendfile(file, to, offset, len, NULL, &sent, 0));
#endif
	if (err == -EINVAL || err == -ENOTSOCK || err == -ENOTSUP || err == -EOPNOTSUPP)
		return -ENOTSUP;
	if (sent > 0 && (err == 0 || err == -EAGAIN || err == -EINTR || err == -EBUSY))
		return (ssize_t)sent;
	return err == 0 ? -EIO : err;
#else
	return -ENOTSUP;
#endif
}

ssize_t
et_file_send_header(et_socket_t to, const struct iovec *vectors, int count)
{
#ifdef MSG_MORE
	struct msghdr message = { .msg_iov = (struct iovec *)vectors, .msg_iovlen = count };
	return et_or_errno(sendmsg(to, &message, MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE));
#else
	return et_socket_send_vectors(to, vectors, count);
#endif
}

int
et_file_claim(const char *path)
{
	int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
	if (file < 0)
		return -errno;
	/* A file system that has no locks is used without. */
	bool taken = flock(file, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
	int err = taken ? -EWOULDBLOCK : et_file_truncate(file, 0);
	if (err != 0)
		close(file);
	return err != 0 ? err : file;
}

ssize_t
et_file_write(int file, int64_t offset, const void *data, size_t len)
{
	return et_or_errno(pwrite(file, data, len, (off_t)offset));
}

int
et_file_truncate(int file, int64_t size)
{
	return et_or_errno(ftruncate(file, (off_t)size));
}

int
et_file_identify(int file, struct et_file_identity *identity)
{
	struct stat status;
	if (fstat(file, &status) != 0)
		return -errno;
	*identity = (struct et_file_identity){ status.st_dev, status.st_ino };
	return 0;
}
