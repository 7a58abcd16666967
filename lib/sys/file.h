/* Regular files, by their C runtime descriptor.
 *
 * Each call returns its result, or a negative errno value (sys/error.h). None of them moves the
 * descriptor's own offset, which may be the program's. */
#ifndef ET_SYS_FILE_H
#define ET_SYS_FILE_H

#include "sys/socket.h"

#if defined(HAVE_SYS_SENDFILE_H) || defined(__FreeBSD__) || defined(__APPLE__)
enum { ET_HAS_SENDFILE = true };
#else
enum { ET_HAS_SENDFILE = false };
#endif

/* A second descriptor, which closes on exec and is none of the three standard ones. */
int et_file_duplicate(int file);

void et_file_close(int file);

int64_t et_file_size(int file);

/* The largest offset that the system's calls take. */
int64_t et_file_max_offset(void);

/* Reading */

/* Reads from `least` to `most` bytes at `offset`. -EIO if the file ends first. */
ssize_t et_file_read(int file, int64_t offset, void *out, size_t least, size_t most);

/* Shows a range as read-only memory, or gives NULL. It need not begin on a page. Reading a part
 * that the file does not reach is fatal. */
unsigned char *et_file_map(int file, int64_t offset, size_t len);
void et_file_unmap(unsigned char *mapped, size_t len);

/* Sends up to `len` bytes without copying them. It waits if `to` is blocking, and may raise
 * SIGPIPE. -EIO if the file ends at `offset`; -ENOTSUP if it cannot be done for these two
 * descriptors. */
ssize_t et_file_send(int file, int64_t offset, size_t len, et_socket_t to);

/* et_socket_send_vectors for bytes that et_file_send follows at once, so they may wait to share its
 * first packet. */
ssize_t et_file_send_header(et_socket_t to, const struct iovec *vectors, int count);

/* Writing */

/* Opens a file for writing, made or emptied, and locks it until it is closed. -EWOULDBLOCK, with
 * the file untouched, if another process has claimed it. */
int et_file_claim(const char *path);

/* One write, which may be short. */
ssize_t et_file_write(int file, int64_t offset, const void *data, size_t len);

int et_file_truncate(int file, int64_t size);

/* Tells files apart, so that a descriptor whose number was closed and reused can be noticed. */
struct et_file_identity {
	uint64_t device, number;
};

int et_file_identify(int file, struct et_file_identity *identity);
bool et_file_is(int file, const struct et_file_identity *identity);

#endif
