/* Many sends or receives in one system call, through io_uring. It is no poller: each is tried once,
 * without waiting, and nothing stays in flight. */
#ifndef ET_BACKENDS_URING_H
#define ET_BACKENDS_URING_H

#include "sys/socket.h"

enum { ET_URING_BATCH = 64, ET_URING_VECTORS = 4 };

struct et_send {
	int fd;
	int vector_count;
	struct iovec vectors[ET_URING_VECTORS];
#ifdef HAVE_LIBURING
	struct msghdr message; /* For et_uring_send's own use. */
#endif
	int result; /* Bytes sent, -errno, or 0 if it was not tried. */
};

struct et_receive {
	int fd;
	void *room;
	unsigned len;
	int result; /* As recv's, or -errno; -EAGAIN also if it was not tried. */
};

struct et_uring;

bool et_uring_is_built(void);

/* NULL with errno if it was not built, the kernel refuses, or a seccomp filter might kill for it.
 */
struct et_uring *et_uring_open(void);

/* Leaves a forked parent's ring alone, and whatever has taken its descriptor's number. */
void et_uring_close(struct et_uring *uring);

/* Makes up to ET_URING_BATCH transfers, none of them empty, in order and without SIGPIPE. False
 * means that the ring must not be used again; the results hold even then. */
bool et_uring_send(struct et_uring *uring, struct et_send *sends, int count);
bool et_uring_receive(struct et_uring *uring, struct et_receive *receives, int count);

#endif
