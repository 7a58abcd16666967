#include "backends/uring.h"

#include <errno.h>

#ifdef HAVE_LIBURING
#include <liburing.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "sys/alloc.h"

struct et_uring {
	struct io_uring ring;
	struct stat identity;
};

bool
et_uring_is_built(void)
{
	return true;
}

struct et_uring *
et_uring_open(void)
{
	if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0) {
		errno = EPERM;
		return NULL;
	}
	struct et_uring *uring = et_malloc(sizeof *uring);
	/* Without SINGLE_ISSUER, since a loop may move to another thread. */
	int err = uring ? io_uring_queue_init(ET_URING_BATCH, &uring->ring, 0) : -ENOMEM;
	if (err) {
		et_free(uring);
		errno = -err;
		return NULL;
	}
	if (fstat(uring->ring.ring_fd, &uring->identity) < 0) {
		io_uring_queue_exit(&uring->ring);
		et_free(uring);
		return NULL;
	}
	return uring;
}

/* A forked child may have closed all that it inherited, and put the number to another use. */
static bool
has_its_descriptor(const struct et_uring *uring)
{
	struct stat now;
	return fstat(uring->ring.ring_fd, &now) == 0 && now.st_dev == uring->identity.st_dev &&
	       now.st_ino == uring->identity.st_ino;
}

void
et_uring_close(struct et_uring *uring)
{
	if (!has_its_descriptor(uring))
		uring->ring.ring_fd = -1;
	io_uring_queue_exit(&uring->ring);
	et_free(uring);
}

static void
prepare(struct io_uring_sqe *entry, struct et_send *send)
{
	enum { FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL };
	if (send->vector_count == 1) {
		io_uring_prep_send(entry, send->fd, send->vectors[0].iov_base,
		                   send->vectors[0].iov_len, FLAGS);
	} else {
		send->message = (struct msghdr){ .msg_iov = send->vectors,
			                         .msg_iovlen = send->vector_count };
		io_uring_prep_sendmsg(entry, send->fd, &send->message, FLAGS);
	}
	io_uring_sqe_set_data(entry, &send->result);
	send->result = 0;
}

/* Takes one completion. False if the ring has turned out to be of no use. */
static bool
reap(struct io_uring *ring, int untried)
{
	struct io_uring_cqe *completion;
	int err;
	while ((err = io_uring_wait_cqe(ring, &completion)) == -EINTR)
		continue;
	if (err)
		return false;

	int *result = io_uring_cqe_get_data(completion);
	bool supported = completion->res != -EINVAL && completion->res != -EOPNOTSUPP;
	*result = supported ? completion->res : untried;
	io_uring_cqe_seen(ring, completion);
	return supported;
}

/* Entries that the kernel did not take stay in the ring, which then must not be used again. */
static bool
reap_all(struct io_uring *ring, int submitted, int count, int untried)
{
	bool usable = submitted == count;
	for (int i = 0; i < submitted; i++)
		usable &= reap(ring, untried);
	return usable;
}

bool
et_uring_send(struct et_uring *uring, struct et_send *sends, int count)
{
	for (int i = 0; i < count; i++)
		prepare(io_uring_get_sqe(&uring->ring), &sends[i]);
	int submitted = io_uring_submit(&uring->ring);
	for (int i = 0; i < submitted; i++)
		sends[i].result = -EIO; /* If no completion says more, it must not be sent again. */
	return reap_all(&uring->ring, submitted, count, 0);
}

bool
et_uring_receive(struct et_uring *uring, struct et_receive *receives, int count)
{
	for (struct et_receive *each = receives; each < receives + count; each++) {
		struct io_uring_sqe *entry = io_uring_get_sqe(&uring->ring);
		io_uring_prep_recv(entry, each->fd, each->room, each->len, MSG_DONTWAIT);
		io_uring_sqe_set_data(entry, &each->result);
	}
	int submitted = io_uring_submit(&uring->ring);
	for (int i = 0; i < count; i++) /* If no completion says more, bytes may have been lost. */
		receives[i].result = i < submitted ? -EIO : -EAGAIN;
	return reap_all(&uring->ring, submitted, count, -EAGAIN);
}
#else
bool
et_uring_is_built(void)
{
	return false;
}

struct et_uring *
et_uring_open(void)
{
	errno = ENOSYS;
	return NULL;
}

void
et_uring_close(struct et_uring *uring)
{
}

bool
et_uring_send(struct et_uring *uring, struct et_send *sends, int count)
{
	return false;
}

bool
et_uring_receive(struct et_uring *uring, struct et_receive *receives, int count)
{
	return false;
}
#endif
