/* The one type behind every bufferevent, and the seam between its policy and its transports.
 *
 * Policy (stream.c, notify.c, meter.c) decides when each direction may move, how much, and who is
 * told. A carrier (descriptor.c, layer.c) says when bytes can move. A transport moves them:
 *
 *	size_t limit = et_stream_allowance(stream, way, ...);
 *	move up to `limit` bytes, or et_stream_fail
 *	et_stream_charge(stream, way, bytes on the wire);
 *	et_stream_received or et_stream_sent
 *
 * Unless noted, every call here and every transport function runs between enter and leave. */
#ifndef ET_STREAM_STREAM_H
#define ET_STREAM_STREAM_H

#include <stdatomic.h>

#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>

#include "buffer/buffer.h"
#include "event/base_access.h"
#include "event/callee.h"
#include "event/defer.h"
#include "event/early_write.h"
#include "event/free_hook.h"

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
	/* The events are on a descriptor, and bytes move only from the loop. Otherwise they are
	 * timers, and bytes also move inside an append and as soon as a direction opens. */
	bool on_descriptor;

	/* Starts or stops waiting for the carrier, with the direction's timeout. 0 or -1. */
	int (*watch)(struct et_stream *stream, enum et_direction direction, enum et_watch change);

	/* The carrier may have input, or room. */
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
};

/* The state of one direction. */
struct et_flow {
	size_t cap;     /* On one transfer; 0 until the program sets it. */
	uint8_t paused; /* et_pause bits. */
	bool watching;

	/* A transport sets these two, then calls et_stream_update. */
	bool needed;  /* It has business of its own, whatever is enabled or held at a mark. */
	bool backlog; /* It holds bytes that neither the carrier nor the output shows. */
};

enum et_fd_kind {
	ET_FD_UNKNOWN,
	ET_FD_STREAM,       /* TCP, MPTCP or a Unix stream. */
	ET_FD_OTHER_STREAM, /* Such as SCTP, which limits a write, or vsock, which needs a poll. */
	ET_FD_MESSAGES,
	ET_FD_PLAIN, /* Not a socket, or not to be asked. */
};

struct et_descriptor {
	enum et_fd_kind kind;
	int dns_error;
	int sent_ahead; /* What a batch made of ev_write's next write: bytes, -errno, or 0 if
	                   nothing. */
	bool connecting;
	bool will_try;      /* ev_write is going to run without the kernel's word. */
	bool unpolled;      /* It is running so now. */
	bool announce_room; /* The program is due a write callback even with no output. */
	bool has_leftover;  /* `leftover` may be listed. */
	struct et_leftover leftover;
	struct evbuffer *message; /* The rest of one that exceeded a read. Usually NULL. */
	struct et_dial *dial;
};

/* See pace.c. */
struct et_pace {
	bufferevent_data_cb relayed_by; /* The callback that passed on the last read, or NULL. */
	struct et_outlet *target;       /* Where it passed it to. */
	struct et_outlet *outlet;       /* This stream's own, once a relay feeds it. */
	uint32_t expected;
	bool on_offer; /* The read callback is running, and has taken nothing so far. */
	bool read_again;
};

struct et_notices {
	struct et_deferred deferred; /* Delivers what is due; at the end, tears down. */
	uint8_t due;
	bool queued;
	bool held; /* The program is inside a call that must not call it back. */
	uint8_t retry_ms;
	short events;
	int err;
	unsigned drains;     /* Counts them, so that a callback's progress shows. */
	struct event *retry; /* For input that rests at the high mark. Made on first need. */
};

struct et_stream {
	struct bufferevent bev;
	struct et_lock *lock;
	unsigned references; /* The program's. I/O stops with the last. */
	unsigned entered;    /* Calls in progress, each of which holds the lock. */
	unsigned pins;       /* Callbacks that are queued. These and `entered` put off teardown. */
	uint8_t options;
	bool released;
	bool has_had_layer;
	struct et_flow flow[ET_DIRECTION_COUNT];
	struct et_descriptor descriptor;
	struct et_pace pace;
	struct et_stream *below;          /* What a layer rides on. */
	struct et_rate_limit *rate_limit; /* NULL until a rate limit or group is set. */
	struct et_closing *closing;       /* NULL unless a graceful close is under way. */
	struct et_notices notices;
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

/* Policy: stream.c */

extern const struct et_buffer_owner et_stream_input_owner, et_stream_output_owner;

/* Starts or stops watching to match the stream's state. A failure is reported to the program. */
void et_stream_update(struct et_stream *stream, enum et_direction direction);

/* The same, but it restarts a running timeout, and only returns a failure: 0 or -1. */
int et_stream_restart(struct et_stream *stream, enum et_direction direction);

/* Stops watching both ways, until the next update. */
void et_stream_halt(struct et_stream *stream);

int et_stream_enable(struct et_stream *stream, enum et_direction direction);
void et_stream_disable(struct et_stream *stream, enum et_direction direction);
void et_stream_pause(struct et_stream *stream, enum et_direction direction, enum et_pause reason,
                     bool on);

/* Pauses or resumes reading to match the input's length. */
void et_stream_check_mark(struct et_stream *stream);

/* The most that one transfer may move under the program's cap and rate limits, if the transport
 * would like to move `usual`. At 0 the direction has been paused. Marks are left to the caller. */
size_t et_stream_allowance(struct et_stream *stream, enum et_direction direction, size_t usual);

/* The input has grown. */
void et_stream_received(struct et_stream *stream);

/* The output has shrunk. */
void et_stream_sent(struct et_stream *stream);

/* Disables the direction, and reports `what` with its READING or WRITING bit. */
void et_stream_fail(struct et_stream *stream, enum et_direction direction, short what, int err);

/* The usual `timed_out`. */
void et_stream_time_out(struct et_stream *stream, enum et_direction direction);

/* The `watch` of a stream whose events are only timers, and the callback of each. */
int et_stream_watch_timer(struct et_stream *stream, enum et_direction direction,
                          enum et_watch change);
void et_stream_on_read_timer(evutil_socket_t fd, short what, void *stream);
void et_stream_on_write_timer(evutil_socket_t fd, short what, void *stream);

/* A timer has run out. It may have been overtaken while it was queued. */
void et_stream_expire(struct et_stream *stream, enum et_direction direction);

/* Callback delivery: notify.c. Each call runs the program's callback now, unless `defer` is set or
 * the stream defers them all. */

void et_notify_init(struct et_stream *stream);
void et_notify_read(struct et_stream *stream, bool defer);
void et_notify_write(struct et_stream *stream, bool defer);
void et_notify_event(struct et_stream *stream, short what, int err, bool defer);

/* An event that must not overtake a read callback that is still due. The usual `lower_event`. */
void et_notify_after_data(struct et_stream *stream, short what, int err);

/* The input no longer rests at its high mark, or nobody is reading. */
void et_notify_stop_retrying(struct et_stream *stream);

/* Forgets all that is due. */
void et_notify_cancel(struct et_stream *stream);

/* Follows ev_read to its new priority, or from `old_base` to its new base. */
void et_notify_relocate(struct et_stream *stream, struct event_base *old_base);

/* Rate limits: meter.c. The et_rate_limit_ calls need stream->meter. */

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
