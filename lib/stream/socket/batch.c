#include "stream/socket/batch.h"

#include <errno.h>

#include "backends/uring.h"
#include "event/event.h"
#include "stream/socket/descriptor.h"
#include "sys/alloc.h"
#include "sys/log.h"

struct et_write_batch {
	struct et_free_hook free_hook;
	struct et_uring *uring; /* NULL once it has been given up. */
	unsigned fork_depth;
	struct et_send sends[ET_URING_SENDS];
};

static void
close_ring(struct et_write_batch *batch)
{
	if (batch->uring != NULL)
		et_uring_close(batch->uring);
	batch->uring = NULL;
}

static void
free_batch(struct et_free_hook *free_hook)
{
	struct et_write_batch *batch = ET_CONTAINER_OF(free_hook, struct et_write_batch, free_hook);
	close_ring(batch);
	et_free(batch);
}

/* Made on first need, since a ring takes twenty times as long to set up as an epoll set. */
static struct et_write_batch *
batch_of(struct event_base *base)
{
	if (base->write_batch != NULL)
		return base->write_batch;
	struct et_write_batch *batch = et_malloc(sizeof *batch);
	if (batch == NULL)
		return NULL;
	batch->free_hook.fn = free_batch;
	et_free_hook_add(base, &batch->free_hook);
	batch->fork_depth = et_fork_depth;
	batch->uring = et_uring_open();
	if (batch->uring == NULL)
		et_debug("writes are not batched, as io_uring gave error %d", errno);
	base->write_batch = batch;
	return batch;
}

/* The rest take a lock, a limit or the program's code into account, and write for themselves. */
static bool
can_join(const struct et_stream *stream)
{
	const struct et_flow *flow = &stream->flow[ET_WRITE];
	return stream->lock == NULL && stream->output.lock == NULL && flow->watching &&
	       flow->cap == 0 && stream->rate_limit == NULL &&
	       stream->descriptor.kind == ET_KIND_STREAM && !et_descriptor_awaits_connect(stream) &&
	       stream->descriptor.batch_result == 0 &&
	       et_buffer_is_plain_memory(&stream->output, ET_URING_VECTORS);
}

/* Lists `first` and those that can join it from the front of its level. Returns how many. */
static int
find_companions(struct event_base *base, struct et_stream *first, struct et_stream **streams)
{
	int count = 0, looked_at = 0;
	struct event_callback *queued;
	streams[count++] = first;

	et_base_lock(base);
	int priority = ET_MIN(base->running_priority, base->npriorities - 1);
	TAILQ_FOREACH(queued, &base->active_queues[priority], evcb_active_next) {
		if (++looked_at == ET_URING_SENDS)
			break;
		if (queued->evcb_closure != ET_EARLY_WRITE ||
		    queued->evcb_flags & ET_FOLLOWS_READ ||
		    !(et_event_of(queued)->ev_res & EV_WRITE))
			continue;
		struct et_stream *stream = queued->evcb_arg; /* Only streams add optimistically. */
		if (stream->bev.be_ops == first->bev.be_ops && can_join(stream))
			streams[count++] = stream;
	}
	et_base_unlock(base);
	return count;
}

static void
send_all(struct et_write_batch *batch, struct et_stream **streams, int count)
{
	for (int i = 0; i < count; i++) {
		struct et_send *send = &batch->sends[i];
		send->fd = et_descriptor_fd(streams[i]);
		send->vector_count = et_buffer_gather(&streams[i]->output, send->vectors,
		                                      ET_URING_VECTORS, INT_MAX);
	}
	if (!et_uring_send(batch->uring, batch->sends, count))
		close_ring(batch);

	for (int i = 0; i < count; i++) {
		int result = streams[i]->descriptor.batch_result = batch->sends[i].result;
		/* With its output gone, any change to a stream would cancel the event that is to
		 * report it. The first one's is running already. */
		if (result > 0 && i > 0)
			streams[i]->flow[ET_WRITE].owes_callback = true;
		if (result > 0)
			et_buffer_written(&streams[i]->output, result);
	}
}

void
et_batch_send(struct et_stream *first)
{
	struct event_base *base = et_stream_base(first);
	struct et_stream *streams[ET_URING_SENDS];
	int count = can_join(first) ? find_companions(base, first, streams) : 0;
	struct et_write_batch *batch = count > 1 ? batch_of(base) : NULL;
	if (batch == NULL)
		return;

	if (batch->fork_depth != et_fork_depth) /* The ring is the parent's too. */
		close_ring(batch);
	if (batch->uring != NULL)
		send_all(batch, streams, count);
	else
		base->batch_writes = false;
}

int
eventail_base_use_io_uring(struct event_base *base, int on)
{
#ifndef HAVE_LIBURING
	if (on) {
		errno = ENOSYS;
		return -1;
	}
#endif
	base->batch_writes = on != 0;
	return 0;
}
