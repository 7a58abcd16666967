/* The transport that passes another stream's bytes through the program's functions.
 *
 *	below's input  --input function-->   this input
 *	below's output <--output function--  this output
 *
 * A function, or a callback that it causes, may append to the stream. It is not called again from
 * within itself for that:
 *
 *	IDLE <--> RUNNING --output or room turns up--> RUN_AGAIN --next round--> RUNNING */
#include "stream/layer/layer.h"

/* A function may say BEV_OK for a change of its own state, but not for ever. */
enum { MAX_IDLE_CALLS = 64 };

enum run_state { IDLE, RUNNING, RUN_AGAIN };

struct filter {
	struct et_stream stream;
	bufferevent_filter_cb function[ET_DIRECTION_COUNT]; /* NULL passes data unchanged. */
	void (*free_context)(void *context);
	void *context;
	enum run_state state[ET_DIRECTION_COUNT];
	enum bufferevent_filter_result last_result[ET_DIRECTION_COUNT];
};

static struct filter *
filter_of(struct et_stream *stream)
{
	return (struct filter *)stream;
}

static struct evbuffer *
source(struct et_stream *stream, enum et_direction direction)
{
	return direction == ET_READ ? &stream->below->input : &stream->output;
}

static struct evbuffer *
destination(struct et_stream *stream, enum et_direction direction)
{
	return direction == ET_READ ? &stream->input : &stream->below->output;
}

static size_t
room(const struct et_stream *stream, enum et_direction direction)
{
	return direction == ET_READ ? et_stream_input_room(stream) : et_layer_output_room(stream);
}

static bool
may_move(struct et_stream *stream, enum et_direction direction, enum bufferevent_flush_mode mode)
{
	return mode != BEV_NORMAL ||
	       (et_stream_is_open(stream, direction) && room(stream, direction) > 0);
}

static bool
has_work(struct et_stream *stream, enum et_direction direction, enum bufferevent_flush_mode mode)
{
	return et_buffer_length(source(stream, direction)) > 0 && may_move(stream, direction, mode);
}

/* A flush and a read callback from below reach the function even with no data. Opening a direction
 * brings nothing new, so the function is not given again the data that it failed on. */
static bool
is_call_due(struct et_stream *stream, enum et_direction direction, enum bufferevent_flush_mode mode)
{
	if (mode != BEV_NORMAL)
		return true;
	if (et_notify_is_held(stream))
		return filter_of(stream)->last_result[direction] != BEV_ERROR &&
		       has_work(stream, direction, mode);
	return direction == ET_READ ? may_move(stream, direction, mode)
	                            : has_work(stream, direction, mode);
}

static bool
call_function(struct et_stream *stream, enum et_direction direction,
              enum bufferevent_flush_mode mode)
{
	struct filter *filter = filter_of(stream);
	struct evbuffer *from = source(stream, direction), *to = destination(stream, direction);
	size_t limit = mode == BEV_NORMAL ? room(stream, direction) : SIZE_MAX;
	if (filter->function[direction] != NULL) {
		ev_ssize_t signed_limit = limit > EV_SSIZE_MAX ? -1 : (ev_ssize_t)limit;
		bufferevent_filter_cb function = filter->function[direction];
		enum bufferevent_filter_result outcome;
		ET_CALL_PROGRAM(function, -1,
		                outcome = function(from, to, signed_limit, mode, filter->context));
		filter->last_result[direction] = outcome;
		return outcome == BEV_OK;
	}
	ssize_t result = et_buffer_move(from, to, limit);
	if (result >= 0)
		return true;
	et_stream_disable(stream, direction);
	et_notify_event(stream, BEV_EVENT_ERROR | et_direction_event_bit(direction), (int)-result,
	                true);
	return false;
}

/* Calls the function for as long as it has work. True if it said BEV_OK at least once. */
static bool
run(struct et_stream *stream, enum et_direction direction, enum bufferevent_flush_mode mode)
{
	const struct evbuffer *from = source(stream, direction);
	bool any_ok = false;
	et_stream_enter(stream->below);
	bool go_on = is_call_due(stream, direction, mode);
	for (int idle = 0; go_on && idle < MAX_IDLE_CALLS;
	     go_on = has_work(stream, direction, mode)) {
		size_t had = et_buffer_length(from);
		size_t gave = et_buffer_length(destination(stream, direction));
		if (!call_function(stream, direction, mode))
			break;
		bool moved = et_buffer_length(from) != had ||
		             et_buffer_length(destination(stream, direction)) != gave;
		idle = moved ? 0 : idle + 1;
		any_ok = true;
	}
	et_stream_leave(stream->below);
	return any_ok;
}

static bool
filter_input(struct et_stream *stream, enum bufferevent_flush_mode mode)
{
	enum run_state *state = &filter_of(stream)->state[ET_READ];
	if (*state != IDLE)
		return false;
	*state = RUNNING;
	bool any_ok = run(stream, ET_READ, mode);
	*state = IDLE;
	return any_ok;
}

static void
pull(struct et_stream *stream)
{
	if (!filter_input(stream, BEV_NORMAL)) {
		/* The program or its function may have filled the input all the same. */
		if (et_stream_input_room(stream) == 0)
			et_stream_check_mark(stream);
		return;
	}
	et_stream_received(stream);
}

static bool
has_room_below(struct et_stream *stream)
{
	et_stream_enter(stream->below);
	bool has_room = et_layer_output_room(stream) > 0;
	et_stream_leave(stream->below);
	return has_room;
}

/* As in libevent, a write callback that raises the mark below gets another round. */
static void
report_sent(struct et_stream *stream)
{
	bool was_stuck = et_buffer_length(&stream->output) > 0 && !has_room_below(stream);
	et_stream_sent(stream);
	if (was_stuck && has_room_below(stream))
		filter_of(stream)->state[ET_WRITE] = RUN_AGAIN;
}

/* What the write callback appends is taken by the next round, not by a nested call. */
static bool
filter_output(struct et_stream *stream, enum bufferevent_flush_mode mode)
{
	struct filter *filter = filter_of(stream);
	bool is_nested = filter->state[ET_WRITE] != IDLE, any_ok = false;
	filter->state[ET_WRITE] = RUNNING;
	do {
		bool moved = run(stream, ET_WRITE, mode);
		/* The function has seen what it appended itself. */
		filter->state[ET_WRITE] = RUNNING;
		if (moved) {
			any_ok = true;
			et_layer_note_backlog(stream);
			report_sent(stream);
		}
		mode = BEV_NORMAL;
	} while (filter->state[ET_WRITE] == RUN_AGAIN);
	filter->state[ET_WRITE] = is_nested ? RUNNING : IDLE;
	return any_ok;
}

static void
push(struct et_stream *stream)
{
	if (filter_of(stream)->state[ET_WRITE] != IDLE) {
		filter_of(stream)->state[ET_WRITE] = RUN_AGAIN;
	} else if (stream->references > 0) {
		stream->references++; /* A write callback may append its last words and free it. */
		filter_output(stream, BEV_NORMAL);
		et_stream_unref(stream);
	}
}

static int
flush(struct et_stream *stream, short directions, enum bufferevent_flush_mode mode)
{
	bool any_ok = false;
	if (directions & EV_READ) {
		any_ok = filter_input(stream, mode);
		et_stream_check_mark(stream);
		/* A program looks at the input after its flush, but a layer has to be told. */
		if (any_ok && et_layer_rides_on(stream))
			et_notify_read(stream, true);
	}
	if (directions & EV_WRITE)
		any_ok |= filter_output(stream, mode);
	bufferevent_flush(&stream->below->bev, directions, mode);
	return any_ok;
}

/* The function hears BEV_FINISHED even with no output, since it may hold some or owe a trailer. */
static int
finish(struct et_stream *stream)
{
	filter_output(stream, BEV_FINISHED);
	return et_buffer_length(&stream->output) == 0 ? ET_FINISHED : -EIO;
}

static void
destroy(struct et_stream *stream)
{
	const struct filter *filter = filter_of(stream);
	if (filter->free_context != NULL)
		filter->free_context(filter->context);
}

static const struct bufferevent_ops filter_transport = {
	.watch = et_layer_watch,
	.move = { pull, push },
	.lower_event = et_notify_after_data,
	.timed_out = et_stream_time_out,
	.sent_below = et_layer_sent_below,
	.finish = finish,
	.flush = flush,
	.release = et_layer_release,
	.destroy = destroy,
};

struct bufferevent *
bufferevent_filter_new(struct bufferevent *underlying, bufferevent_filter_cb input_filter,
                       bufferevent_filter_cb output_filter, int options,
                       void (*free_context)(void *), void *ctx)
{
	if (underlying == NULL)
		return NULL;
	struct filter *filter =
		filter_of(et_layer_new(sizeof *filter, &filter_transport, underlying, options));
	if (filter == NULL)
		return NULL;
	filter->function[ET_READ] = input_filter;
	filter->function[ET_WRITE] = output_filter;
	filter->free_context = free_context;
	filter->context = ctx;
	return &filter->stream.bev;
}
