/* What write.c and write_file.c ask of each other. */
#ifndef ET_BUFFER_WRITE_H
#define ET_BUFFER_WRITE_H

#include "buffer/buffer.h"
#include "sys/socket.h"

enum { ET_WRITE_MAX_VECTORS = 128 };

/* One system call for vectors that show the front of `buf`, up to `limit` bytes. It drains nothing.
 */
ssize_t et_write_vectors(const struct evbuffer *buf, et_socket_t fd, struct iovec *vectors,
                         int count, size_t limit, enum et_buffer_io how);

/* Whether the memory in `vectors` is followed by file data that belongs in the same write. */
bool et_write_goes_on_into_file(const struct evbuffer *buf, const struct iovec *vectors, int count,
                                size_t limit, enum et_buffer_io how);

/* Whether that memory is a header, to be sent in one step with the file that follows it. */
bool et_write_is_header(const struct evbuffer *buf, et_socket_t fd, int count, size_t limit,
                        enum et_buffer_io how);
ssize_t et_write_header_and_file(struct evbuffer *buf, et_socket_t fd, const struct iovec *vectors,
                                 int count);

/* et_buffer_write, for a write that takes in unloaded file data. */
ssize_t et_write_unloaded(struct evbuffer *buf, et_socket_t fd, size_t limit,
                          enum et_buffer_io how);

#endif
