/* Moving bytes from one socket to another without copying them, through a pipe in the kernel. Each
 * call returns its result or -errno. */
#ifndef ET_SYS_SPLICE_H
#define ET_SYS_SPLICE_H

#include "sys/socket.h"

struct et_splice_pipe {
	et_socket_t read_end, write_end;
};

/* It holds `size` bytes if the system allows, and closes on exec. -ENOSYS where there is no such
 * thing; the other calls are then never reached. */
int et_splice_open(struct et_splice_pipe *pipe, size_t size);
void et_splice_close(const struct et_splice_pipe *pipe);

/* The sockets must be non-blocking. The first gives 0 if it stopped at the end of the stream or at
 * urgent data, and -ENOSYS if this socket cannot be spliced. The second raises no SIGPIPE. */
ssize_t et_splice_in(const struct et_splice_pipe *pipe, et_socket_t from, size_t limit);
ssize_t et_splice_out(const struct et_splice_pipe *pipe, et_socket_t to, size_t len);

#endif
