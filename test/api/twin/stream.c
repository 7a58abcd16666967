/* In a trace, capitals are the occasions on which the program got control, each with the lengths of
 * its input and output and the bytes that the peer has by then. Small letters are what it did. */
#include "stream.h"

#include <stdlib.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent_struct.h>

#include "allowed.h"
#include "support/loop.h"
#include "support/traces.h"

enum {
	READ_SIZE = 4096,
	RECORD_SIZE = 16384,
	MOST_MOVES = 120,
	MOST_UNREAD = 100000,
	MOST_UNSENT = 45000
};

static open_fn *open_stream;
static unsigned offered_features;

static size_t
input_length(const struct stream *stream)
{
	return evbuffer_get_length(bufferevent_get_input(stream->bev));
}

static size_t
output_length(const struct stream *stream)
{
	return evbuffer_get_length(bufferevent_get_output(stream->bev));
}

/* What the peer has sent and has not yet reached the input. */
static size_t
unread_length(const struct stream *stream)
{
	return stream->peer.sent - stream->consumed.bytes - input_length(stream);
}

static void
observe(struct stream *stream, const char *occasion)
{
	peer_receive(&stream->peer);
	if (stream->bev == NULL) {
		record(stream->actor, "%s(peer=%zu)", occasion, stream->peer.received.bytes);
		return;
	}
	record(stream->actor, "%s(in=%zu,out=%zu,peer=%zu)", occasion, input_length(stream),
	       output_length(stream), stream->peer.received.bytes);
}

static size_t
random_size(struct stream *stream, bool bulk)
{
	static const int limits[] = { 100, 100, 3000, 12000, LARGEST_MESSAGE };
	int limit = limits[roll(stream->actor, bulk ? COUNT(limits) : 3)];
	return 1 + roll(stream->actor, limit);
}

/* The program's moves */

static void on_read(struct bufferevent *bev, void *argument);
static void on_write(struct bufferevent *bev, void *stream);
static void on_event(struct bufferevent *bev, short what, void *argument);

/* Whether this is a TLS stream that has to steer around that. */
static bool
tls_avoids(const struct stream *stream, enum difference difference)
{
	return (stream->traits & ENCRYPTED) && allowed(difference);
}

static bool
peer_has_left(const struct stream *stream)
{
	return stream->peer.has_ended || stream->peer.state == PEER_CLOSED;
}

static bool
may_append(const struct stream *stream)
{
	if (!(bufferevent_get_enabled(stream->bev) & EV_WRITE) &&
	    tls_avoids(stream, TLS_DISABLED_APPEND))
		return false;
	return !(peer_has_left(stream) && !stream->heard_end &&
	         (bufferevent_get_enabled(stream->bev) & EV_READ) &&
	         tls_avoids(stream, TLS_OUTPUT_AFTER_END));
}

/* libevent starts to read again, and so repeats the end. */
static bool
would_repeat_end(const struct stream *stream)
{
	return peer_has_left(stream) && tls_avoids(stream, TLS_END_COMES_ONCE);
}

static void
write_some(struct stream *stream)
{
	size_t length = random_size(stream, uses(BULK_OUTPUT));
	if (output_length(stream) + length > MOST_UNSENT || !may_append(stream))
		return;
	const char *bytes = noise_from(stream->written);
	stream->written += length;
	record(stream->actor, "write(%zu)", length);
	bufferevent_write(stream->bev, bytes, length);
}

static void
consume(struct stream *stream, size_t length)
{
	record(stream->actor, "take(%zu)", length);
	while (length > 0 && stream->bev != NULL) {
		char bytes[8192];
		size_t taken = bufferevent_read(stream->bev, bytes,
		                                length < sizeof bytes ? length : sizeof bytes);
		tally_add(&stream->consumed, bytes, taken);
		length = taken > 0 ? length - taken : 0;
	}
}

static void
consume_some(struct stream *stream)
{
	if (input_length(stream) > 0)
		consume(stream, 1 + roll(stream->actor, (int)input_length(stream)));
}

static void
relay(struct stream *stream)
{
	record(stream->actor, "relay");
	stream->consumed.bytes += input_length(stream);
	bufferevent_write_buffer(stream->bev, bufferevent_get_input(stream->bev));
}

static bool
holds_data(struct stream *stream, short directions)
{
	struct bufferevent *beneath = bufferevent_get_underlying(stream->bev);
	return beneath != NULL && (((directions & EV_WRITE) && output_length(stream) > 0) ||
	                           ((directions & EV_READ) &&
	                            evbuffer_get_length(bufferevent_get_input(beneath)) > 0));
}

static bool
may_enable_tls_reading(const struct stream *stream)
{
	if ((stream->traits & LAYERED) && (unread_length(stream) > 0 || peer_has_left(stream)) &&
	    tls_avoids(stream, TLS_FILTER_READS_LATER))
		return false;
	return !(peer_has_left(stream) && uses(OUTPUT) && tls_avoids(stream, TLS_OUTPUT_AFTER_END));
}

static void
switch_directions(struct stream *stream)
{
	static const char *const names[] = { "R", "W", "RW" };
	int which = roll(stream->actor, 3);
	bool enable = !one_in(stream->actor, 3);
	short directions = (short)((which + 1) * EV_READ);
	if (enable && holds_data(stream, directions) && allowed(ENABLED_FILTER_MOVES_DATA))
		return;
	if (!enable && (directions & EV_WRITE) && (stream->traits & LAYERED) &&
	    tls_avoids(stream, TLS_FILTER_STAYS_PAUSED))
		return;
	if (enable && (directions & EV_READ) && !may_enable_tls_reading(stream))
		return;
	/* libevent polls for a write that has nothing to do. */
	if (enable && (directions & EV_WRITE) && stream->bev->writecb == NULL &&
	    output_length(stream) == 0 && allowed(UNPOLLED_WRITES))
		return;
	record(stream->actor, "%s(%s)", enable ? "enable" : "disable", names[which]);
	(enable ? bufferevent_enable : bufferevent_disable)(stream->bev, directions);
}

static void
switch_write_callback(struct stream *stream)
{
	bool wanted = one_in(stream->actor, 2);
	record(stream->actor, "writecb(%s)", wanted ? "set" : "NULL");
	bufferevent_setcb(stream->bev, on_read, wanted ? on_write : NULL, on_event, stream);
}

static void
set_read_marks(struct stream *stream)
{
	if (would_repeat_end(stream) ||
	    (holds_data(stream, EV_READ) && tls_avoids(stream, TLS_FILTER_READS_LATER)))
		return;
	size_t low = one_in(stream->actor, 2) ? 0 : random_size(stream, !allowed(LOW_MARK_READS));
	size_t high = one_in(stream->actor, 2) ? 0 : low + random_size(stream, uses(BULK_INPUT));
	if ((stream->traits & LAYERED) && allowed(FILTER_REFILLS_AT_MARK))
		high = 0;
	if ((stream->traits & ENCRYPTED) && allowed(TLS_HIGH_MARK))
		high = 0;
	record(stream->actor, "read_marks(%zu,%zu)", low, high);
	bufferevent_setwatermark(stream->bev, EV_READ, low, high);
}

static void
set_write_mark(struct stream *stream)
{
	size_t low = one_in(stream->actor, 3) ? 0 : random_size(stream, true);
	struct bufferevent *beneath = bufferevent_get_underlying(stream->bev);
	if (beneath != NULL && !(stream->traits & ENCRYPTED) && one_in(stream->actor, 2)) {
		record(stream->actor, "high_write_mark_beneath(%zu)", 1000 + low);
		bufferevent_setwatermark(beneath, EV_WRITE, 0, 1000 + low);
		return;
	}
	record(stream->actor, "write_mark(%zu)", low);
	bufferevent_setwatermark(stream->bev, EV_WRITE, low, 0);
}

static void
set_cap(struct stream *stream)
{
	if (!(stream->traits & LAYERED) && tls_avoids(stream, TLS_CAPS))
		return;
	bool reading = one_in(stream->actor, 2);
	size_t cap = 500 + roll(stream->actor, 12000);
	record(stream->actor, "max_single_%s(%zu)", reading ? "read" : "write", cap);
	(reading ? bufferevent_set_max_single_read : bufferevent_set_max_single_write)(stream->bev,
	                                                                               cap);
}

/* The odd milliseconds keep the deadlines apart, as libevent has no order for equal ones. */
static void
set_timeouts(struct stream *stream)
{
	if (would_repeat_end(stream))
		return;
	int read_ms = roll(stream->actor, 3) * PAUSE_MS + 100;
	int write_ms = roll(stream->actor, 3) * PAUSE_MS + 1;
	if (!allowed(CLEARED_TIMEOUT) && one_in(stream->actor, 3))
		read_ms = write_ms = 0;
	if ((stream->traits & (ON_SOCKET | LAYERED)) != ON_SOCKET && allowed(LAYER_WRITE_TIMEOUT))
		write_ms = 0;
	record(stream->actor, "timeouts(%d,%d)", read_ms, write_ms);
	bufferevent_set_timeouts(stream->bev, read_ms ? MS(read_ms) : NULL,
	                         write_ms ? MS(write_ms) : NULL);
}

/* Whether to let the stream's writes fail from now on. */
static bool
may_break_writing(const struct stream *stream)
{
	return unread_length(stream) == 0 || !allowed(READ_AFTER_FAILED_WRITE);
}

static void
half_close(struct stream *stream)
{
	if (stream->traits != ON_SOCKET || output_length(stream) > 0 || !one_in(stream->actor, 4))
		return;
	if (!may_break_writing(stream))
		return;
	stream->peer_is_silent = allowed(READ_AFTER_FAILED_WRITE);
	record(stream->actor, "shutdown");
	shutdown(bufferevent_getfd(stream->bev), SHUT_WR);
}

static void
free_now(struct stream *stream)
{
	record(stream->actor, "free");
	bufferevent_free(stream->bev);
	stream->bev = NULL;
}

/* libevent keeps a freed stream at work until a callback that it has queued has had its turn, and a
 * dispatch limit counts that turn. */
static bool
may_free(const struct stream *stream)
{
	bool could_show = !(stream->traits & ON_SOCKET) && stream->traits != LAYERED &&
	                  uses(DISPATCH_LIMITS | ACTIVATIONS);
	could_show |=
		(stream->traits & ENCRYPTED) && uses(ACTIVATIONS) && output_length(stream) > 0;
	return uses(FREES) && !(could_show && allowed(FREE_STOPS_AT_ONCE));
}

static void
free_rarely(struct stream *stream)
{
	if (may_free(stream) && one_in(stream->actor, 4))
		free_now(stream);
}

static void
activate_helper(struct stream *stream)
{
	/* A more urgent one cuts the turn short, which would show the order of a crowd. */
	if (!uses(CROWDS))
		event_priority_set(stream->helper,
		                   roll(stream->actor, event_base_get_npriorities(base)));
	record(stream->actor, "activate(level=%d)", event_get_priority(stream->helper));
	event_active(stream->helper, EV_READ, 1);
}

static void
trigger(struct stream *stream)
{
	bool reading = one_in(stream->actor, 2);
	if (reading && (stream->traits & LAYERED) && uses(HALF_CLOSES | CLOSES) &&
	    allowed(END_WAITS_FOR_READ))
		return;
	record(stream->actor, "trigger(%s)", reading ? "R" : "W");
	bufferevent_trigger(stream->bev, reading ? EV_READ : EV_WRITE, BEV_TRIG_DEFER_CALLBACKS);
}

static void
disturb(struct stream *stream)
{
	disturb_loop(stream->actor);
}

static void
make_moves(struct stream *stream, int most)
{
	static const struct {
		unsigned needs;
		void (*make)(struct stream *);
	} moves[] = {
		{ OUTPUT, write_some },
		{ OUTPUT, write_some },
		{ OUTPUT, write_some },
		{ OUTPUT, write_some },
		{ EVERY_FEATURE, consume_some },
		{ SWITCHES, switch_directions },
		{ SWITCHES, switch_directions },
		{ SWITCHES, switch_directions },
		{ SWITCHES, switch_write_callback },
		{ MARKS, set_read_marks },
		{ MARKS, set_write_mark },
		{ CAPS, set_cap },
		{ TIMEOUTS, set_timeouts },
		{ CLOSES, half_close },
		{ FREES, free_rarely },
		{ ACTIVATIONS, activate_helper },
		{ ACTIVATIONS, trigger },
		{ LOOP_BREAKS, disturb },
	};
	for (int left = roll(stream->actor, most + 1); left > 0; left--) {
		int choice = roll(stream->actor, COUNT(moves));
		if (stream->bev != NULL && uses(moves[choice].needs) &&
		    stream->moves++ < MOST_MOVES)
			moves[choice].make(stream);
	}
}

/* Callbacks */

static void
leave_high_mark(struct stream *stream)
{
	size_t high = 0;
	while (stream->bev != NULL && (bufferevent_get_enabled(stream->bev) & EV_READ) &&
	       bufferevent_getwatermark(stream->bev, EV_READ, NULL, &high) == 0 && high > 0 &&
	       input_length(stream) >= high)
		consume(stream, input_length(stream));
}

static void
on_read(struct bufferevent *bev, void *argument)
{
	struct stream *stream = argument;
	observe(stream, "READ");
	if (input_length(stream) > stream->most_input)
		stream->most_input = input_length(stream);

	int choice = roll(stream->actor, 6);
	if (choice < 3 || stream->records == RECORDS_INTO_EMPTY_INPUT)
		consume(stream, input_length(stream));
	else if (choice == 3 && stream->may_relay && may_append(stream) &&
	         output_length(stream) + input_length(stream) < MOST_UNSENT)
		relay(stream);
	else if (choice == 4)
		consume_some(stream);
	make_moves(stream, 4);
	if (allowed(HIGH_MARK_BACK_OFF))
		leave_high_mark(stream);
}

static void
on_write(struct bufferevent *bev, void *stream)
{
	observe(stream, "WRITE");
	make_moves(stream, 3);
}

static void
on_event(struct bufferevent *bev, short what, void *argument)
{
	struct stream *stream = argument;
	char occasion[80];
	snprintf(occasion, sizeof occasion, "%s%s%s%s%s%s",
	         what & BEV_EVENT_CONNECTED ? "CONNECTED" : "", what & BEV_EVENT_EOF ? "EOF" : "",
	         what & BEV_EVENT_ERROR ? "ERROR" : "", what & BEV_EVENT_TIMEOUT ? "TIMEOUT" : "",
	         what & BEV_EVENT_READING ? "_R" : "", what & BEV_EVENT_WRITING ? "_W" : "");
	observe(stream, occasion);
	stream->heard_end |= (what & (BEV_EVENT_EOF | BEV_EVENT_ERROR)) != 0;
	stream->handshaking &= !(what & BEV_EVENT_CONNECTED);
	record(stream->actor, "enabled=%d,ms=%d", bufferevent_get_enabled(bev),
	       (int)(fake_time_elapsed_us() / 1000));
	if (may_free(stream) && what != BEV_EVENT_CONNECTED && one_in(stream->actor, 2))
		free_now(stream);
	make_moves(stream, 3);
}

static void
on_helper(evutil_socket_t fd, short what, void *stream)
{
	observe(stream, "HELPER");
	make_moves(stream, 3);
}

/* The peer's moves */

static bool
must_keep_data_from_events(const struct stream *stream)
{
	return ((stream->traits & LAYERED) || stream->records == ONE_RECORD_IN_FLIGHT) &&
	       tls_avoids(stream, TLS_KEEPS_ORDER);
}

static void
let_peer_send(struct stream *stream)
{
	if (stream->handshaking && uses(OUTPUT) && allowed(TLS_HANDSHAKE_TURNS))
		return;
	if (stream->handshaking && (stream->traits & LAYERED) && must_keep_data_from_events(stream))
		return;
	size_t length = random_size(stream, uses(BULK_INPUT));
	if (stream->peer.has_ended || stream->peer_is_silent ||
	    unread_length(stream) + length > (uses(BULK_INPUT) ? MOST_UNREAD : READ_SIZE))
		return;
	if (stream->records == ONE_RECORD_IN_FLIGHT &&
	    (unread_length(stream) > 0 || length > RECORD_SIZE))
		return;
	record(stream->actor, "peer_sends(%zu)", length);
	peer_send(&stream->peer, length);
}

static bool
may_leave(const struct stream *stream)
{
	if (output_length(stream) > 0 && tls_avoids(stream, TLS_OUTPUT_AFTER_END))
		return false;
	if (stream->handshaking && tls_avoids(stream, TLS_HANDSHAKE_TURNS))
		return false;
	if ((stream->traits & LAYERED) && uses(TIMEOUTS) && tls_avoids(stream, TLS_END_COMES_ONCE))
		return false;
	return unread_length(stream) == 0 || !must_keep_data_from_events(stream);
}

static bool
may_half_close(const struct stream *stream)
{
	size_t high;
	bufferevent_getwatermark(stream->bev, EV_READ, NULL, &high);
	if (stream->peer.pair != NULL && high > 0 && unread_length(stream) > 0 &&
	    allowed(PAIR_FINISHES_DATA))
		return false;
	if (stream->peer.pair != NULL && uses(TIMEOUTS) &&
	    !(bufferevent_get_enabled(stream->bev) & EV_READ) && allowed(FLUSH_STARTS_NO_TIMEOUT))
		return false;
	return uses(HALF_CLOSES) && may_leave(stream) && !stream->peer.has_ended;
}

static bool
may_close(const struct stream *stream)
{
	if (stream->peer.has_ended && stream->peer.ends_codec_only)
		return false;
	return uses(CLOSES) && may_leave(stream) && (!uses(OUTPUT) || may_break_writing(stream));
}

static void
let_peer_move(struct stream *stream)
{
	struct peer *peer = &stream->peer;
	if (peer->state == PEER_CLOSED || stream->bev == NULL)
		return;
	int choice = roll(stream->actor, 40);
	if (choice < 16) {
		let_peer_send(stream);
	} else if (choice < 26 && peer->state == PEER_STALLED) {
		record(stream->actor, "peer_resumes");
		peer_resume(peer);
	} else if (choice < 19 && uses(STALLS)) {
		record(stream->actor, "peer_stalls");
		peer_stall(peer);
	} else if (choice > 37 && may_half_close(stream)) {
		record(stream->actor, "peer_half_closes");
		peer_half_close(peer);
	} else if (choice == 37 && may_close(stream)) {
		record(stream->actor, "peer_closes");
		peer_close(peer);
	}
}

/* Kinds of stream */

void
lift_write_cap(struct bufferevent *socket)
{
	if (on_reference() && allowed(UNCAPPED_WRITES))
		bufferevent_set_max_single_write(socket, EV_SSIZE_MAX);
}

struct bufferevent *
open_socket(struct stream *stream, int options)
{
	record(stream->actor, "socket");
	stream->traits = ON_SOCKET;
	struct bufferevent *bev =
		bufferevent_socket_new(base, peer_open_socket(&stream->peer), options);
	lift_write_cap(bev);
	return bev;
}

struct bufferevent *
open_pair(struct stream *stream, int options)
{
	record(stream->actor, "pair");
	return peer_open_pair(&stream->peer, base, options);
}

/* Passes on 1000 bytes a call at most. */
static enum bufferevent_filter_result
pass_a_piece(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
             enum bufferevent_flush_mode mode, void *unused)
{
	char bytes[1000];
	int length = evbuffer_remove(from, bytes,
	                             limit >= 0 && (size_t)limit < sizeof bytes ? (size_t)limit
	                                                                        : sizeof bytes);
	if (length <= 0)
		return BEV_NEED_MORE;
	evbuffer_add(to, bytes, length);
	return BEV_OK;
}

struct bufferevent *
open_filter(struct stream *stream, int options)
{
	struct bufferevent *beneath =
		(one_in(stream->actor, 3) ? open_pair : open_socket)(stream, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_filter_cb filter = one_in(stream->actor, 2) ? pass_a_piece : NULL;
	record(stream->actor, "filter(%s)", filter ? "pieces" : "NULL");
	stream->traits |= LAYERED;
	return bufferevent_filter_new(beneath, filter, filter, options, NULL, NULL);
}

/* The role */

static void
start(struct actor *actor)
{
	struct stream *stream = actor->self = calloc(1, sizeof *stream);
	bool deferred = uses(DEFERRED) && !one_in(actor, 3);
	stream->actor = actor;
	stream->may_relay = uses(OUTPUT) && !(uses(BULK_INPUT) && allowed(RELAY_READS));
	stream->helper = event_new(base, -1, 0, on_helper, stream);
	stream->bev = open_stream(stream,
	                          BEV_OPT_CLOSE_ON_FREE | (deferred ? BEV_OPT_DEFER_CALLBACKS : 0));
	ck_assert_ptr_nonnull(stream->bev);
	if (deferred)
		record(actor, "deferred");
	if (uses(PRIORITIES) && (stream->traits & (ON_SOCKET | LAYERED)) == ON_SOCKET &&
	    !(stream->handshaking && allowed(TLS_KEEPS_PRIORITY))) {
		int level = roll(actor, event_base_get_npriorities(base));
		record(actor, "level(%d)=%d", level, bufferevent_priority_set(stream->bev, level));
		event_priority_set(stream->helper, level);
	}
	bufferevent_setcb(stream->bev, on_read, on_write, on_event, stream);
	bufferevent_enable(stream->bev, EV_READ);
	make_moves(stream, 4);
}

static void
act(struct actor *actor, const char *occasion)
{
	observe(actor->self, occasion);
	let_peer_move(actor->self);
	let_peer_move(actor->self);
	make_moves(actor->self, 2);
}

static void
stop(struct actor *actor)
{
	struct stream *stream = actor->self;
	event_free(stream->helper);
	if (stream->bev != NULL)
		free_now(stream);
	if (stream->peer.state == PEER_STALLED &&
	    (stream->peer.pair == NULL || !allowed(FREE_STOPS_AT_ONCE)))
		peer_resume(&stream->peer);
	observe(stream, "STOPPED");
	if (stream->peer.pair != NULL)
		peer_close(&stream->peer);
}

static void
finish(struct actor *actor)
{
	struct stream *stream = actor->self;
	peer_close(&stream->peer);
	record(actor, "most_input=%zu input_hash=%x output_hash=%x", stream->most_input,
	       stream->consumed.hash, stream->peer.received.hash);
	free(stream);
}

static void
play(uint64_t seed, FILE *trace)
{
	static const struct role role = { start, act, stop, finish };
	play_program(seed, trace, &role, offered_features);
}

void
compare_streams(open_fn *open, unsigned features, long programs)
{
	open_stream = open;
	offered_features = features;
	compare_some_traces(play, programs);
}
