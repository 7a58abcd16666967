/* The two cases in which Eventail reads more than libevent without being asked: for a relay, and to
 * reach a low watermark. The turns differ, so these programs compare what has happened whenever the
 * loop is at rest, and check on both libraries that no read is larger than its case allows. */
#include <stdlib.h>

#include <event2/buffer.h>

#include "allowed.h"
#include "peer.h"
#include "program.h"
#include "support/loop.h"
#include "support/traces.h"

enum { READ_SIZE = 4096, RELAY_READ_SIZE = 65536 };

/* It parses some frames, each behind a low watermark, and then relays for a time. */
struct reader {
	struct actor *actor;
	struct bufferevent *bev;
	struct peer peer;
	struct tally parsed;
	size_t frame, to_relay, next_read;
};

static void
await_frame(struct reader *reader)
{
	reader->frame = 1 + roll(reader->actor, one_in(reader->actor, 2) ? 500 : LARGEST_MESSAGE);
	bufferevent_setwatermark(reader->bev, EV_READ, reader->frame, 0);
}

static void
parse_frame(struct reader *reader)
{
	static char frame[LARGEST_MESSAGE];
	tally_add(&reader->parsed, frame, bufferevent_read(reader->bev, frame, reader->frame));
	record(reader->actor, "FRAME(%zu:%x)", reader->frame, reader->parsed.hash);
	if (one_in(reader->actor, 4)) {
		reader->frame = 0;
		reader->to_relay = 1 + roll(reader->actor, 150000);
		bufferevent_setwatermark(reader->bev, EV_READ, 0, 0);
	} else {
		await_frame(reader);
	}
}

static void
relay(struct reader *reader, struct evbuffer *input)
{
	size_t length = evbuffer_get_length(input);
	if (length < reader->to_relay) {
		reader->to_relay -= length;
		reader->next_read = allowed(RELAY_READS) ? RELAY_READ_SIZE : READ_SIZE;
		bufferevent_write_buffer(reader->bev, input);
	} else {
		evbuffer_remove_buffer(input, bufferevent_get_output(reader->bev),
		                       reader->to_relay);
		await_frame(reader);
	}
}

static void
on_read(struct bufferevent *bev, void *argument)
{
	struct reader *reader = argument;
	struct evbuffer *input = bufferevent_get_input(bev);
	size_t below_mark = reader->frame > 0 ? reader->frame - 1 : 0;
	ck_assert_uint_le(evbuffer_get_length(input), below_mark + reader->next_read);

	reader->next_read = READ_SIZE;
	while (evbuffer_get_length(input) > 0 && evbuffer_get_length(input) >= reader->frame) {
		if (reader->frame > 0)
			parse_frame(reader);
		else
			relay(reader, input);
	}
}

static void
on_write(struct bufferevent *bev, void *reader)
{
	peer_receive(&((struct reader *)reader)->peer);
}

static void
start(struct actor *actor)
{
	struct reader *reader = actor->self = calloc(1, sizeof *reader);
	int options = BEV_OPT_CLOSE_ON_FREE | (uses(DEFERRED) ? BEV_OPT_DEFER_CALLBACKS : 0);
	reader->actor = actor;
	reader->next_read = READ_SIZE;
	reader->bev = bufferevent_socket_new(base, peer_open_socket(&reader->peer), options);
	bufferevent_setcb(reader->bev, on_read, on_write, NULL, reader);
	bufferevent_enable(reader->bev, EV_READ);
	await_frame(reader);
}

static void
act(struct actor *actor, const char *occasion)
{
	struct reader *reader = actor->self;
	peer_receive(&reader->peer);
	record(actor, "%s(in=%zu,peer=%zu:%x)", occasion,
	       evbuffer_get_length(bufferevent_get_input(reader->bev)), reader->peer.received.bytes,
	       reader->peer.received.hash);
	for (int sends = roll(actor, 4); sends > 0; sends--)
		peer_send(&reader->peer, 1 + roll(actor, LARGEST_MESSAGE));
}

static void
stop(struct actor *actor)
{
	bufferevent_free(((struct reader *)actor->self)->bev);
}

static void
finish(struct actor *actor)
{
	peer_close(&((struct reader *)actor->self)->peer);
	free(actor->self);
}

static void
play(uint64_t seed, FILE *trace)
{
	static const struct role role = { start, act, stop, finish };
	play_program(seed, trace, &role, DEFERRED | BASE_FLAGS | PRIORITIES | CROWDS);
}

TEST(large_reads_keep_their_bounds_and_end_alike)
{
	compare_some_traces(play, 60);
}
END_TEST
