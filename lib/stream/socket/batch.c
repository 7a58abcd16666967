/* Write batches. The first early write of a turn sends its own output and that of the streams
 * queued behind it, in one system call. Each of the others finds the result when its own event
 * runs, so callbacks keep their order. */
#include "stream/socket/batch.h"

#include <limits.h>

#include <eventail.h>

#include "backends/uring.h"
#include "stream/socket/descriptor.h"
#include "sys/alloc.h"
#include "sys/fork.h"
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
	struct et_write_batch **kept = et_base_write_batch(base);
	if (*kept != NULL)
		return *kept;
	struct et_write_batch *batch = et_malloc(sizeof *batch);
	if (batch == NULL)
		return NULL;
	batch->free_hook.fn = free_batch;
	et_free_hook_add(base, &batch->free_hook);
	batch->fork_depth = et_fork_depth;
	batch->uring = et_uring_open();
	if (batch->uring == NULL)
		et_debug("writes are not batched, as io_uring gave error %d", errno);
	*kept = batch;
	return batch;
}

/* A stream with a lock, a limit, or output whose draining calls the program writes for itself. */
static bool
can_join(const struct et_stream *stream)
{
	const struct et_flow *flow = &stream->flow[ET_WRITE];
	return stream->lock == NULL && et_buffer_lock(&stream->output) == NULL && flow->watching &&
	       flow->cap == 0 && stream->rate_limit == NULL &&
	       stream->descriptor.kind == ET_KIND_STREAM && !et_descriptor_awaits_connect(stream) &&
	       stream->descriptor.batch_result == 0 &&
	       et_buffer_is_plain_memory(&stream->output, ET_URING_VECTORS);
}

/* Lists `first` and those that can join it from the front of its level. Returns how many. */
static int
find_companions(struct event_base *base, struct et_stream *first, struct et_stream **streams)
{
	void *ahead[ET_URING_SENDS - 1];
	int found = et_early_writes_ahead(base, ahead, ET_COUNT(ahead)), count = 0;
	streams[count++] = first;
	for (int i = 0; i < found; i++) {
		struct et_stream *stream = ahead[i]; /* Only streams make early writes. */
		if (stream->bev.be_ops == first->bev.be_ops && can_join(stream))
			streams[count++] = stream;
	}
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
		et_base_batch_writes(base, false);
}

int
eventail_base_use_io_uring(struct event_base *base, int on)
{
	if (on && !et_uring_is_built())
		return (int)et_public_result(-ENOSYS);
	et_base_batch_writes(base, on != 0);
	return 0;
}
