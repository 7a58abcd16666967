/* Batches. The first early write of a turn sends its own output and that of the streams queued
 * behind it, in one system call, and the first read likewise receives for the others. Each of those
 * finds the result when its own event runs, so callbacks keep their order and their sizes.
 *
 * A received block belongs to its stream until it has been delivered, however long that takes. So
 * nothing has to be allocated, and nothing can fail, once bytes have left the kernel. */
#include "stream/socket/batch.h"

#include <limits.h>

#include <eventail.h>

#include "backends/uring.h"
#include "event/stream_state.h"
#include "stream/socket/io.h"
#include "sys/alloc.h"
#include "sys/fork.h"
#include "sys/log.h"

struct et_received {
	struct et_received *next_spare;
	int result; /* Of the receive. */
	int taken;
	char bytes[ET_CLASSIC_READ];
};

struct et_uring_batch {
	struct et_free_hook free_hook;
	struct et_uring *uring; /* NULL once it has been given up. */
	unsigned fork_depth;
	struct et_received *spares; /* ET_URING_BATCH at most. */
	int spare_count;
	struct et_send sends[ET_URING_BATCH];
};

static void
close_ring(struct et_uring_batch *batch)
{
	if (batch->uring != NULL)
		et_uring_close(batch->uring);
	batch->uring = NULL;
}

/* NULL if memory ran out. */
static struct et_received *
take_spare(struct et_uring_batch *batch)
{
	struct et_received *block = batch->spares;
	if (block == NULL)
		return et_malloc(sizeof *block);
	batch->spares = block->next_spare;
	batch->spare_count--;
	return block;
}

/* `batch` may be NULL. */
static void
put_spare(struct et_uring_batch *batch, struct et_received *block)
{
	if (batch == NULL || batch->spare_count == ET_URING_BATCH) {
		et_free(block);
		return;
	}
	block->next_spare = batch->spares;
	batch->spares = block;
	batch->spare_count++;
}

static void
free_batch(struct et_free_hook *free_hook)
{
	struct et_uring_batch *batch = ET_CONTAINER_OF(free_hook, struct et_uring_batch, free_hook);
	close_ring(batch);
	while (batch->spares != NULL)
		et_free(take_spare(batch));
	et_free(batch);
}

/* Made on first need, since a ring takes twenty times as long to set up as an epoll set. */
static struct et_uring_batch *
batch_of(struct event_base *base)
{
	struct et_uring_batch **kept = &et_base_stream_state(base)->batch;
	if (*kept != NULL)
		return *kept;
	struct et_uring_batch *batch = et_malloc(sizeof *batch);
	if (batch == NULL)
		return NULL;
	batch->spares = NULL;
	batch->spare_count = 0;
	batch->free_hook.fn = free_batch;
	et_free_hook_add(base, &batch->free_hook);
	batch->fork_depth = et_fork_depth;
	batch->uring = et_uring_open();
	if (batch->uring == NULL)
		et_debug("nothing is batched, as io_uring gave error %d", errno);
	*kept = batch;
	return batch;
}

/* NULL if there is no ring to be had. If there never will be, nobody asks again. */
static struct et_uring_batch *
batch_with_ring(struct event_base *base)
{
	struct et_uring_batch *batch = batch_of(base);
	if (batch == NULL)
		return NULL;
	if (batch->fork_depth != et_fork_depth) /* The ring is the parent's too. */
		close_ring(batch);
	if (batch->uring != NULL)
		return batch;
	struct et_stream_state *state = et_base_stream_state(base);
	state->batch_sends = state->batch_receives = false;
	return NULL;
}

/* Sending */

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
	void *ahead[ET_URING_BATCH - 1];
	int found = et_early_writes_ahead(base, ahead, ET_COUNT(ahead)), count = 0;
	streams[count++] = first;
	for (int i = 0; i < found; i++) {
		struct et_stream *stream = ahead[i]; /* Only streams make early writes. */
		if (stream->bev.be_ops->allows_direct_io && can_join(stream))
			streams[count++] = stream;
	}
	return count;
}

static void
send_all(struct et_uring_batch *batch, struct et_stream **streams, int count)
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
	struct et_stream *streams[ET_URING_BATCH];
	int count = can_join(first) ? find_companions(base, first, streams) : 0;
	struct et_uring_batch *batch = count > 1 ? batch_with_ring(base) : NULL;
	if (batch != NULL)
		send_all(batch, streams, count);
}

/* Receiving */

/* A stream with a lock or a limit, or whose next read is not the usual one, reads for itself. */
static bool
can_receive(struct et_stream *stream)
{
	return stream->lock == NULL && stream->bev.be_ops->allows_direct_io &&
	       stream->flow[ET_READ].watching && stream->rate_limit == NULL &&
	       !et_descriptor_awaits_connect(stream) && !et_descriptor_has_read_ahead(stream) &&
	       !stream->descriptor.read_again && et_descriptor_is_stream(stream) &&
	       stream->flow[ET_READ].cap == 0 && et_buffer_max_read(&stream->input) <= 0 &&
	       et_stream_input_room(stream) >= ET_CLASSIC_READ && et_pace_extra(stream) == 0;
}

static void
receive_all(struct et_uring_batch *batch, void **streams, int count)
{
	struct et_receive receives[ET_URING_BATCH];
	struct et_received *blocks[ET_URING_BATCH];
	int ready = 0;
	for (; ready < count && (blocks[ready] = take_spare(batch)) != NULL; ready++)
		receives[ready] = (struct et_receive){ .fd = et_descriptor_fd(streams[ready]),
			                               .room = blocks[ready]->bytes,
			                               .len = ET_CLASSIC_READ };
	if (ready > 0 && !et_uring_receive(batch->uring, receives, ready))
		close_ring(batch);

	for (int i = 0; i < ready; i++) {
		struct et_stream *stream = streams[i];
		blocks[i]->result = receives[i].result;
		blocks[i]->taken = 0;
		if (receives[i].result == -EAGAIN)
			put_spare(batch, blocks[i]);
		else
			stream->descriptor.received = blocks[i];
	}
}

void
et_batch_receive(struct et_stream *first)
{
	struct event_base *base = et_stream_base(first);
	void *streams[ET_URING_BATCH];
	if (et_descriptor_has_read_ahead(first))
		return;
	int found = et_reads_ahead(base, event_get_callback(&first->bev.ev_read), streams + 1,
	                           ET_URING_BATCH - 1);
	if (found == 0 || !can_receive(first))
		return;
	int count = 1;
	streams[0] = first;
	for (int i = 1; i <= found; i++) {
		if (can_receive(streams[i]))
			streams[count++] = streams[i];
	}
	struct et_uring_batch *batch = count > 1 ? batch_with_ring(base) : NULL;
	if (batch != NULL)
		receive_all(batch, streams, count);
}

/* The buffer's callbacks may do anything to the stream, so the block is taken from it first. */
static ssize_t
append(struct et_stream *stream, struct et_received *block, struct evbuffer *buf, size_t len)
{
	et_buffer_set(buf, ET_BUFFER_END_FROZEN, false);
	block->taken += (int)len;
	stream->descriptor.received = block->taken < block->result ? block : NULL;
	if (evbuffer_add(buf, block->bytes + block->taken - len, len) == 0)
		return (ssize_t)len;
	block->taken -= (int)len;
	stream->descriptor.received = block;
	return -ENOMEM;
}

ssize_t
et_batch_take_received(struct et_stream *stream, struct evbuffer *buf, size_t limit)
{
	struct et_received *block = stream->descriptor.received;
	struct et_uring_batch *batch = et_base_stream_state(et_stream_base(stream))->batch;
	ssize_t result = block->result;
	bool takes_all = result <= 0 || (size_t)(result - block->taken) <= limit;
	if (result <= 0)
		stream->descriptor.received = NULL;
	else if ((result = append(stream, block, buf,
	                          takes_all ? (size_t)(result - block->taken) : limit)) < 0)
		return result;

	if (takes_all)
		put_spare(batch, block);
	else
		et_stream_update(stream, ET_READ);
	return result;
}

void
et_batch_hand_over_received(struct et_stream *stream)
{
	struct et_received *block = stream->descriptor.received;
	if (block->result > 0 &&
	    append(stream, block, &stream->input, block->result - block->taken) < 0)
		et_notify_event(stream, BEV_EVENT_ERROR | BEV_EVENT_READING, ENOMEM, true);
	stream->descriptor.received = NULL;
	et_free(block);
}

/* Asking for it */

int
eventail_base_use_io_uring(struct event_base *base, int on)
{
	if (on && !et_uring_is_built())
		return (int)et_public_result(-ENOSYS);
	struct et_stream_state *state = et_base_stream_state(base);
	state->batch_sends = on != 0;
	if (!on)
		state->batch_receives = false;
	return 0;
}

int
eventail_base_use_io_uring_receives(struct event_base *base, int on)
{
	if (on && eventail_base_use_io_uring(base, 1) < 0)
		return -1;
	et_base_stream_state(base)->batch_receives = on != 0;
	return 0;
}
