/* The one type behind every bufferevent. Three parts work on it:
 *
 *	policy       when each direction may move, how much, and who is told  (this folder)
 *	transport    moves the bytes: as they are, through TLS, a filter or a pair (bufferevent_ops)
 *	lower layer  says when they can move: a descriptor, or another stream  (et_lower_layer)
 *
 * One transfer of a transport goes like this:
 *
 *	size_t limit = et_stream_allowance(stream, direction, ...);
 *	move up to `limit` bytes, or et_stream_fail
 *	et_stream_charge(stream, direction, bytes on the wire);
 *	et_stream_received or et_stream_sent
 *
 * Unless noted, every call here and every function of the two tables runs between enter and
 * leave. */
#ifndef ET_STREAM_STREAM_H
#define ET_STREAM_STREAM_H

#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>

#include "buffer/buffer.h"
#include "event/base_access.h"
#include "event/callee.h"
#include "event/defer.h"
#include "event/early_write.h"
#include "event/free_hook.h"
#include "stream/socket/state.h"

enum et_direction { ET_READ, ET_WRITE, ET_DIRECTION_COUNT };

enum {
	ET_CLASSIC_READ = 4096,   /* The most that libevent reads at a time. */
	ET_CLASSIC_WRITE = 16384, /* The most that it writes, and what the getters report. */
};

/* Why a direction stands still although it may be enabled. Its timeout stops too. */
enum et_pause {
	ET_PAUSE_MARK = 1 << 0,      /* The input is at its high mark. */
	ET_PAUSE_TRANSPORT = 1 << 1, /* The transport cannot take part yet, or any more. */
	ET_PAUSE_RATE = 1 << 2,
	ET_PAUSE_LOOKUP = 1 << 3,
	ET_PAUSE_ABOVE = 1 << 4, /* The layer on top is not reading. */
	ET_PAUSE_RETIRED = 1 << 5,
	ET_PAUSE_ENDED = 1 << 6, /* An end was reported. Enabling the direction lifts this. */
	ET_PAUSE_RELAY = 1 << 7, /* Too much waits for the other stream of a relay. */
};

enum et_watch { ET_WATCH_STOP, ET_WATCH_START, ET_WATCH_RESTART_TIMEOUT };

enum et_finished {
	ET_FINISHED,
	ET_FINISHED_HALF, /* A socket, which resets the connection if it is closed with input
	                     unread. */
};

struct et_stream;

/* A transport. Those marked optional may be NULL. */
struct bufferevent_ops {
	/* Starts or stops waiting for the lower layer, with the direction's timeout. 0 or -1. */
	int (*watch)(struct et_stream *stream, enum et_direction direction, enum et_watch change);

	/* The lower layer may have input, or room. */
	void (*move[ET_DIRECTION_COUNT])(struct et_stream *stream);

	/* The outcome of a connect, or any event of the stream below. */
	void (*lower_event)(struct et_stream *stream, short what, int err);
	void (*timed_out)(struct et_stream *stream, enum et_direction direction);

	/* Optional. A stream somewhere beneath has sent some of its output. */
	void (*sent_below)(struct et_stream *stream);

	/* Optional. The descriptor at the bottom was set, or has begun to connect. */
	void (*rebound)(struct et_stream *stream);

	/* Optional. A layer was given no descriptor. It takes that itself, and those below keep
	 * theirs. */
	void (*reset)(struct et_stream *stream);

	/* Optional. The program is about to enable or disable these directions. */
	void (*switching)(struct et_stream *stream, short directions, bool on);

	/* For a graceful close: once all the output has gone, tells the peer that no more will
	 * come. Gives an et_finished; -EAGAIN, to be called again after et_close_prompt; or -errno.
	 */
	int (*finish)(struct et_stream *stream);

	/* Optional. As bufferevent_flush. */
	int (*flush)(struct et_stream *stream, short directions, enum bufferevent_flush_mode mode);

	/* Optional. The last reference has gone, and I/O has stopped. */
	void (*retire)(struct et_stream *stream);

	/* Optional. Nothing uses the stream any more: let go of other streams. */
	void (*release)(struct et_stream *stream);

	/* Optional. Teardown, later and from the loop, with no lock held. */
	void (*destroy)(struct et_stream *stream);

	/* The descriptor's bytes are the buffers' own, so splice or io_uring may move them. */
	bool allows_direct_io;
};

/* What differs between a stream on a descriptor (socket/descriptor.c) and one whose bytes are in
 * another stream (in_memory.c). A NULL function means that there is nothing to do. */
struct et_lower_layer {
	/* The direction was enabled, paused or resumed, and is about to be watched accordingly. */
	void (*pause_changed)(struct et_stream *stream, enum et_direction direction);

	/* Writing was enabled, or freed from a rate limit. */
	void (*writing_allowed)(struct et_stream *stream);

	/* Reading goes on after an update. */
	void (*still_reading)(struct et_stream *stream);

	/* The input is under its high mark again, before reading had been paused for it. */
	void (*room_made)(struct et_stream *stream);

	/* The program has set a callback or a cap. */
	void (*settings_changed)(struct et_stream *stream);

	/* The output has grown. Without this function the stream just watches for room. */
	void (*appended)(struct et_stream *stream);

	/* The transport has moved some bytes, and the program is about to hear of it. */
	void (*moved)(struct et_stream *stream, enum et_direction direction);

	/* Whether a read callback that is queued must run before an event is reported. Not NULL. */
	bool (*data_goes_first)(const struct et_stream *stream);

	/* As the public calls, which fail where the function is NULL. */
	void (*set_fd)(struct et_stream *stream, evutil_socket_t fd, bool close_old);
	int (*set_base)(struct et_stream *stream, struct event_base *base);
	int (*set_priority)(struct et_stream *stream, int priority);

	/* As et_stream_read_again. */
	void (*read_again)(struct et_stream *stream);

	/* The stream's memory is about to be freed. */
	void (*discard)(struct et_stream *stream);

	/* The stream has, or can be given, a socket of its own to connect. */
	bool can_connect;
};

/* The state of one direction. */
struct et_flow {
	size_t cap;     /* On one transfer; 0 until the program sets it. */
	uint8_t paused; /* et_pause bits. */
	bool watching;
	bool owes_callback; /* Writing only: the program is to hear of room even with no output. */

	/* A transport sets these two, then calls et_stream_update. */
	bool needed;  /* It has business of its own, whatever is enabled or held at a mark. */
	bool backlog; /* It holds bytes that neither the lower layer nor the output shows. */
};

/* See pace.c. */
struct et_pace {
	bufferevent_data_cb relayed_by;   /* The callback that passed on the last read, or NULL. */
	struct et_pace_target *target;    /* Where it passed it to. */
	struct et_pace_target *as_target; /* This stream's own, once a relay feeds it. */
	uint32_t expected;
	bool untouched; /* The read callback is running, and has taken nothing so far. */
};

/* See callbacks.c, which alone uses it. */
struct et_callbacks {
	struct et_deferred deferred; /* Delivers what is due; at the end, tears down. */
	uint8_t due;
	bool queued;
	bool held; /* The program is inside a call that must not call it back. */
	short events;
	int err;
};

/* See high_mark.c. */
struct et_high_mark {
	struct event *timer; /* Made on first need. */
	unsigned drains;     /* Counts the input's, so that a callback's progress shows. */
	uint8_t back_off_ms; /* 0 unless the input is stuck at the mark. */
};

struct et_stream {
	struct bufferevent bev;
	const struct et_lower_layer *lower;
	struct et_lock *lock;
	unsigned references; /* The program's. I/O stops with the last. */
	unsigned entered;    /* Calls in progress, each of which holds the lock. */
	unsigned pins;       /* Callbacks that are queued. These and `entered` put off teardown. */
	uint8_t options;
	bool released;
	bool has_had_layer;
	bool has_quiet_writes; /* See own_writes.h. */
	struct et_flow flow[ET_DIRECTION_COUNT];
	struct et_descriptor descriptor; /* Only socket/ uses it. */
	struct et_pace pace;
	struct et_stream *below;          /* What a layer rides on. */
	struct et_rate_limit *rate_limit; /* NULL until a rate limit or group is set. */
	struct et_closing *closing;       /* NULL unless a graceful close is under way. */
	struct et_relay_side *relay;      /* NULL unless it is part of a relay, or beneath one. */
	struct et_callbacks callbacks;
	struct et_high_mark high_mark;
	struct evbuffer input, output;
};

static inline struct et_stream *
et_stream_of(const struct bufferevent *bev)
{
	return (struct et_stream *)bev;
}

static inline short
et_direction_bit(enum et_direction direction)
{
	return direction == ET_READ ? EV_READ : EV_WRITE;
}

static inline short
et_direction_event_bit(enum et_direction direction)
{
	return direction == ET_READ ? BEV_EVENT_READING : BEV_EVENT_WRITING;
}

static inline struct event *
et_stream_event(struct et_stream *stream, enum et_direction direction)
{
	return direction == ET_READ ? &stream->bev.ev_read : &stream->bev.ev_write;
}

/* NULL for none. */
static inline const struct timeval *
et_stream_timeout(const struct et_stream *stream, enum et_direction direction)
{
	const struct timeval *timeout =
		direction == ET_READ ? &stream->bev.timeout_read : &stream->bev.timeout_write;
	return evutil_timerisset(timeout) ? timeout : NULL;
}

/* NULL only for a stream of the 1.4 API that awaits bufferevent_base_set. */
static inline struct event_base *
et_stream_base(const struct et_stream *stream)
{
	return stream->bev.ev_read.ev_base;
}

/* Whether the program's data may move that way. */
static inline bool
et_stream_is_open(const struct et_stream *stream, enum et_direction direction)
{
	return stream->bev.enabled & et_direction_bit(direction) && !stream->flow[direction].paused;
}

/* How many more bytes `buf` may take under a high mark; SIZE_MAX if there is no mark. */
static inline size_t
et_room_under(const struct event_watermark *marks, const struct evbuffer *buf)
{
	size_t length = et_buffer_length(buf);
	return marks->high == 0 ? SIZE_MAX : marks->high - ET_MIN(length, marks->high);
}

static inline size_t
et_stream_input_room(const struct et_stream *stream)
{
	return et_room_under(&stream->bev.wm_read, &stream->input);
}

/* Lifetime: lifetime.c */

/* A zeroed block of `size` bytes that starts with a stream, whose events are timers. A THREADSAFE
 * one shares `lock`, or with NULL gets its own. NULL on failure. Needs no enter. */
struct et_stream *et_stream_new(size_t size, const struct bufferevent_ops *transport,
                                struct event_base *base, int options, struct et_lock *lock);

/* Frees at once a stream that nobody else has seen, without calling its transport. */
void et_stream_discard(struct et_stream *stream);

enum et_lock_origin {
	ET_LOCK_ASKED,
	ET_LOCK_UNASKED, /* Callbacks run without it: the program might deadlock otherwise. */
};

/* Gives `lock`, unless NULL, to a stream that has none, and likewise to those below it and to a
 * pair's other end. Needs no enter. */
void et_stream_share_lock(struct et_stream *stream, struct et_lock *lock,
                          enum et_lock_origin origin);

/* Enters the stream that `bev` rides on through all its layers, which may be itself. */
struct et_stream *et_stream_enter_bottom(struct bufferevent *bev);

/* Drops one of `references`. */
void et_stream_unref(struct et_stream *stream);

void et_stream_leave_last(struct et_stream *stream);

/* Locks the stream and keeps it alive until the matching leave. */
static inline struct et_stream *
et_stream_enter(struct et_stream *stream)
{
	et_lock(stream->lock);
	stream->entered++;
	return stream;
}

static inline void
et_stream_leave(struct et_stream *stream)
{
	if (et_unlikely((--stream->entered | stream->references | stream->pins) == 0))
		et_stream_leave_last(stream);
	else
		et_unlock(stream->lock);
}

/* When each direction moves: stream.c */

/* Starts or stops watching to match the stream's state. A failure is reported to the program. */
void et_stream_update(struct et_stream *stream, enum et_direction direction);

/* The same, but it restarts a running timeout, and only returns a failure: 0 or -1. */
int et_stream_restart(struct et_stream *stream, enum et_direction direction);

/* The same again, but it reports a failure. */
void et_stream_restart_or_report(struct et_stream *stream, enum et_direction direction);

/* Stops watching both ways, until the next update. */
void et_stream_halt(struct et_stream *stream);

int et_stream_enable(struct et_stream *stream, enum et_direction direction);
void et_stream_disable(struct et_stream *stream, enum et_direction direction);
void et_stream_pause(struct et_stream *stream, enum et_direction direction, enum et_pause reason,
                     bool on);

/* The same for a transport that changes several things, and then calls et_stream_update itself. */
static inline void
et_stream_set_pause(struct et_stream *stream, enum et_direction direction, enum et_pause reason,
                    bool on)
{
	uint8_t *paused = &stream->flow[direction].paused;
	*paused = on ? *paused | reason : *paused & ~reason;
}

/* The most that one transfer may move under the program's cap and rate limits, if the transport
 * would like to move `usual`. At 0 the direction has been paused. Marks are left to the caller. */
size_t et_stream_allowance(struct et_stream *stream, enum et_direction direction, size_t usual);

/* Writing was enabled, or freed from a rate limit. */
void et_stream_allow_writing(struct et_stream *stream);

/* The input has grown. */
void et_stream_received(struct et_stream *stream);

/* The output has shrunk. */
void et_stream_sent(struct et_stream *stream);

/* Disables the direction, and reports `what` with its READING or WRITING bit. */
void et_stream_fail(struct et_stream *stream, enum et_direction direction, short what, int err);

/* The usual `timed_out`. */
void et_stream_time_out(struct et_stream *stream, enum et_direction direction);

/* A timer has run out. It may have been overtaken while it was queued. */
void et_stream_expire(struct et_stream *stream, enum et_direction direction);

/* Streams with no descriptor: in_memory.c. Each stream starts as one. */

extern const struct et_lower_layer et_in_memory;

/* The `watch` of a stream whose events are only timers, and the callback of each. */
int et_stream_watch_timer(struct et_stream *stream, enum et_direction direction,
                          enum et_watch change);
void et_stream_on_read_timer(evutil_socket_t fd, short what, void *stream);
void et_stream_on_write_timer(evutil_socket_t fd, short what, void *stream);

/* What the buffers tell their stream: buffer_hooks.c */

extern const struct et_buffer_owner et_stream_input_owner, et_stream_output_owner;

/* The size of a read: pace.c */

/* How many bytes this turn may add to the input, if that is more than libevent's 4096 bytes or one
 * record; otherwise 0. The high mark and the allowance are left to the caller. */
size_t et_pace_extra(const struct et_stream *stream);

/* The read high watermark: high_mark.c */

/* Pauses or resumes reading to match the input's length. */
void et_stream_check_mark(struct et_stream *stream);

/* Calling the program: callbacks.c. Each call runs the program's callback now, unless `defer` is
 * set, callbacks are held, or the stream defers them all. */

void et_notify_init(struct et_stream *stream);

/* Makes a new stream's deferred callbacks and teardown housekeeping (et_event_make_internal). */
void et_notify_make_internal(struct et_stream *stream);
void et_notify_read(struct et_stream *stream, bool defer);
void et_notify_write(struct et_stream *stream, bool defer);
void et_notify_event(struct et_stream *stream, short what, int err, bool defer);

/* An event that must not overtake a read callback that is still due. The usual `lower_event`. */
void et_notify_after_data(struct et_stream *stream, short what, int err);

/* Callbacks are deferred from a hold until its unhold, which takes what the hold gave. */
bool et_notify_hold(struct et_stream *stream);
void et_notify_unhold(struct et_stream *stream, bool was_held);
bool et_notify_is_held(const struct et_stream *stream);

/* Queues another read callback for input that is still at the high mark. */
void et_notify_read_again(struct et_stream *stream);

/* Queues `teardown` as a finalizer. Nothing is delivered after this. */
void et_notify_finalize(struct et_stream *stream, et_deferred_fn *teardown);

/* Forgets all that is due. */
void et_notify_cancel(struct et_stream *stream);

/* Follows ev_read to its new priority, or from `old_base` to its new base. */
void et_notify_relocate(struct et_stream *stream, struct event_base *old_base);

/* Rate limits: ratelimit/limit.c. The et_rate_limit_ calls need stream->rate_limit. */

void et_rate_limit_charge(struct et_stream *stream, enum et_direction direction, size_t count);

static inline void
et_stream_charge(struct et_stream *stream, enum et_direction direction, size_t count)
{
	if (et_unlikely(stream->rate_limit != NULL))
		et_rate_limit_charge(stream, direction, count);
}

size_t et_rate_limit_allowance(struct et_stream *stream, enum et_direction direction);
void et_rate_limit_relocate(struct et_stream *stream);
void et_rate_limit_stop(struct et_stream *stream);
void et_rate_limit_free(struct et_rate_limit *rate_limit);

#endif
