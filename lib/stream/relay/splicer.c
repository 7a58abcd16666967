/* Bulk data between two plain sockets goes through a pipe in the kernel, and is never copied.
 *
 * The pipe is empty between callbacks: what the target does not take at once is read into its
 * output. So all the relays of a base share one pipe, and a stalled client holds no descriptor.
 * The pipe is closed once it has been unused for a second. */
#include "stream/relay/splicer.h"

#include "event/stream_state.h"
#include "stream/socket/descriptor.h"
#include "sys/alloc.h"
#include "sys/fork.h"
#include "sys/splice.h"

enum { PIPE_SIZE = 256 * 1024 };

enum pipe_state { CLOSED, USED, UNUSED /* Since the timer's last beat. */ };

struct et_splicer {
	struct et_free_hook free_hook;
	struct event idle_timer;
	enum pipe_state state;
	struct et_splice_pipe pipe;
	unsigned fork_depth;
};

static void
close_pipe(struct et_splicer *splicer)
{
	/* A forked child may have closed what it inherited, and put the numbers to another use. */
	if (splicer->state != CLOSED && splicer->fork_depth == et_fork_depth)
		et_splice_close(&splicer->pipe);
	splicer->state = CLOSED;
	event_del_noblock(&splicer->idle_timer);
}

static void
on_idle_timer(evutil_socket_t fd, short what, void *arg)
{
	struct et_splicer *splicer = arg;
	if (splicer->state == USED)
		splicer->state = UNUSED;
	else
		close_pipe(splicer);
}

static void
free_splicer(struct et_free_hook *free_hook)
{
	struct et_splicer *splicer = ET_CONTAINER_OF(free_hook, struct et_splicer, free_hook);
	close_pipe(splicer);
	event_debug_unassign(&splicer->idle_timer);
	et_free(splicer);
}

static struct et_splicer *
splicer_of(struct event_base *base)
{
	struct et_splicer **kept = &et_base_stream_state(base)->splicer;
	if (*kept == NULL && (*kept = et_calloc(1, sizeof **kept)) != NULL) {
		event_assign(&(*kept)->idle_timer, base, -1, EV_PERSIST, on_idle_timer, *kept);
		et_event_make_internal(&(*kept)->idle_timer);
		(*kept)->free_hook.fn = free_splicer;
		et_free_hook_add(base, &(*kept)->free_hook);
	}
	return *kept;
}

/* 0 or -errno. */
static int
open_pipe(struct et_splicer *splicer)
{
	if (splicer->state == CLOSED || splicer->fork_depth != et_fork_depth) {
		close_pipe(splicer);
		int err = et_splice_open(&splicer->pipe, PIPE_SIZE);
		if (err)
			return err;
		splicer->fork_depth = et_fork_depth;
		/* If this fails, the pipe stays until the base is freed. */
		event_add(&splicer->idle_timer, &(struct timeval){ 0, 500000 });
	}
	splicer->state = USED;
	return 0;
}

static bool
can_be_bypassed(struct et_stream *stream, enum et_direction direction, const struct evbuffer *buf)
{
	return stream->bev.be_ops->allows_direct_io && et_descriptor_is_stream(stream) &&
	       !et_descriptor_is_connecting(stream) && et_stream_is_open(stream, direction) &&
	       stream->rate_limit == NULL && stream->flow[direction].cap == 0 &&
	       et_buffer_length(buf) == 0 && !et_buffer_is(buf, ET_BUFFER_HAS_CALLBACKS);
}

bool
et_splicer_may_move(struct et_stream *from, struct et_stream *to)
{
	return can_be_bypassed(from, ET_READ, &from->input) &&
	       !et_descriptor_has_read_ahead(from) && can_be_bypassed(to, ET_WRITE, &to->output);
}

/* 0 or -errno. */
static int
empty_pipe(struct et_splicer *splicer, struct evbuffer *output, size_t len)
{
	while (len > 0) {
		ssize_t count = et_buffer_read(output, splicer->pipe.read_end, len, ET_IO_PLAIN);
		if (count > 0) {
			len -= count;
		} else if (count != -EINTR && count != -EAGAIN) {
			close_pipe(splicer);
			return count < 0 ? (int)count : -EIO;
		}
	}
	return 0;
}

ssize_t
et_splicer_move(struct et_stream *from, struct et_stream *to)
{
	struct et_splicer *splicer = splicer_of(et_stream_base(from));
	int err = splicer != NULL ? open_pipe(splicer) : -ENOMEM;
	if (err)
		return err == -ENOSYS ? err : 0;

	ssize_t count = et_splice_in(&splicer->pipe, et_descriptor_fd(from), PIPE_SIZE);
	if (count <= 0)
		return count == -EAGAIN || count == -EINTR || count == -ENOMEM ? 0 : count;

	/* If this fails, the ordinary write of the same bytes fails too, and reports it. */
	ssize_t sent = et_splice_out(&splicer->pipe, et_descriptor_fd(to), count);
	err = empty_pipe(splicer, &to->output, count - ET_MAX(sent, 0));
	return err ? err : count;
}
