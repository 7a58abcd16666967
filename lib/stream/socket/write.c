/* Writing to a descriptor. Waiting for the kernel to say "writable" costs two epoll_ctl calls for
 * each reply, so a TCP or Unix stream with new output makes an early write: it just tries, in the
 * place that the kernel's report would have had (event/early_write.c).
 *
 *   IDLE --output--> QUEUED --its turn--> TRYING --short write--> POLLING
 *    |                  ^--------------------'  cut short by a cap   ^
 *    '-------- output, while connecting or on any other descriptor --'
 *
 * Every state returns to IDLE when the output has gone or writing is stopped, so the state is IDLE
 * exactly while the stream does not watch for writing. No call that could block is made in TRYING.
 */
#include "stream/socket/io.h"
#include "sys/assert.h"

/* A write that calls the program, or may leave some for the next turn, must not go before the poll:
 * input that is waiting would not be served between this write and the next. */
void
et_write_check_settings(struct et_stream *stream)
{
	if (stream->descriptor.write_state == ET_WRITE_QUEUED &&
	    ((stream->bev.writecb != NULL && !stream->has_quiet_writes) ||
	     stream->flow[ET_WRITE].cap != 0 || stream->rate_limit != NULL ||
	     stream->options & BEV_OPT_DEFER_CALLBACKS))
		et_event_hold_write(&stream->bev.ev_write, ET_AFTER_POLL);
}

void
et_write_follow_read(struct et_stream *stream)
{
	if (stream->descriptor.write_state != ET_WRITE_IDLE)
		et_event_hold_write(&stream->bev.ev_write, ET_FOLLOWS_READ);
}

static int
queue(struct et_stream *stream)
{
	const struct timeval *timeout = et_stream_timeout(stream, ET_WRITE);
	stream->descriptor.write_state = ET_WRITE_QUEUED;
	if (et_event_add_early_write(&stream->bev.ev_write, timeout) < 0)
		return -1;
	et_write_check_settings(stream);
	return 0;
}

int
et_write_start(struct et_stream *stream)
{
	et_assert(stream->descriptor.write_state == ET_WRITE_IDLE);
	if (!et_descriptor_awaits_connect(stream) && et_descriptor_is_stream(stream))
		return queue(stream);
	stream->descriptor.write_state = ET_WRITE_POLLING;
	return event_add(&stream->bev.ev_write, et_stream_timeout(stream, ET_WRITE));
}

void
et_write_stop(struct et_stream *stream)
{
	et_assert(stream->descriptor.write_state != ET_WRITE_IDLE);
	stream->descriptor.write_state = ET_WRITE_IDLE;
}

/* Whether all that the event has to do is to tell a program that there is room. */
static bool
only_announces_room(const struct et_stream *stream)
{
	const struct et_flow *flow = &stream->flow[ET_WRITE];
	return et_buffer_length(&stream->output) == 0 && !flow->needed && !flow->backlog &&
	       stream->descriptor.batch_result == 0 &&
	       (stream->bev.writecb != NULL || et_stream_timeout(stream, ET_WRITE) != NULL);
}

void
et_write_run(struct et_stream *stream)
{
	enum et_write_state *state = &stream->descriptor.write_state;
	et_assert(*state == ET_WRITE_QUEUED || *state == ET_WRITE_POLLING);
	if (*state == ET_WRITE_QUEUED)
		*state = ET_WRITE_TRYING;

	/* With nothing to write, only the kernel can say whether there is room. */
	if (*state == ET_WRITE_POLLING || !only_announces_room(stream) ||
	    et_socket_readiness(et_descriptor_fd(stream), ET_READY_TO_WRITE) > 0) {
		stream->flow[ET_WRITE].owes_callback = false;
		stream->bev.be_ops->move[ET_WRITE](stream);
	}
	if (*state == ET_WRITE_TRYING)
		*state = ET_WRITE_POLLING;
}

ssize_t
et_descriptor_write(struct et_stream *stream, struct evbuffer *buf)
{
	evutil_socket_t fd = et_descriptor_fd(stream);
	bool from_file = et_buffer_starts_with_file(buf);
	bool may_block =
		!et_descriptor_is_stream(stream) || (from_file && et_socket_is_blocking(fd));
	if (may_block && et_descriptor_write_is_unpolled(stream))
		return -EAGAIN;

	bool classic_size = may_block && stream->flow[ET_WRITE].cap == 0;
	size_t limit = et_stream_allowance(stream, ET_WRITE,
	                                   classic_size ? ET_CLASSIC_WRITE : EV_SSIZE_MAX);
	if (limit == 0)
		return -EAGAIN;
	ssize_t count = et_buffer_write(buf, fd, limit, et_descriptor_calls(stream));
	if (count <= 0)
		return et_descriptor_retry_or_fail(stream, count);
	et_stream_charge(stream, ET_WRITE, count);

	/* If it was not the socket that cut this write short, the next need not wait for it. */
	if (et_descriptor_write_is_unpolled(stream) && et_buffer_length(buf) > 0 &&
	    ((size_t)count == limit || from_file != et_buffer_starts_with_file(buf)))
		queue(stream);
	return count;
}
