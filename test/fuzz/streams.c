/* Whatever a program does to two connected stacks of bufferevents, from their callbacks or from
 * outside, every byte arrives once and in order, and the loop neither stalls nor spins. */
#include <string.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>

#include "fuzz/fuzz.h"
#include "support/fake_time.h"

enum { MOST_LAYERS = 3, MOST_CHOICES = 400, LARGEST_WRITE = 20000, PERIOD = 251 };
enum { TICK_US = 1000, LEAST_RATE = 2000, MOST_IDLE_TURNS = 100000 };

struct side {
	struct bufferevent *layers[MOST_LAYERS]; /* From the bottom. */
	int height;                              /* 0 once it has been freed. */
	size_t written, read;
	size_t appetite; /* What a read callback takes. */
};

static struct et_span choices;
static struct event_base *base;
static struct ev_token_bucket_cfg *rates[2];
static struct bufferevent_rate_limit_group *group;
static struct side sides[2];
static char pattern[LARGEST_WRITE + PERIOD];
static long idle_turns; /* Since a side last took a byte. */

static unsigned
pick(unsigned bound)
{
	return fuzz_byte(&choices) % bound;
}

static size_t
pick_size(void)
{
	static const size_t sizes[] = { 0, 1, 100, 700, 4096, 4097, 9000, LARGEST_WRITE };
	return sizes[pick(sizeof sizes / sizeof *sizes)];
}

/* A tiny mark would only make the run long. */
static size_t
pick_mark(void)
{
	size_t size = pick_size();
	return size == 1 ? 300 : size;
}

static struct bufferevent *
top(const struct side *side)
{
	return side->layers[side->height - 1];
}

static void
take(struct side *side, size_t most)
{
	static char inbox[LARGEST_WRITE];
	size_t count = bufferevent_read(top(side), inbox, most);
	fuzz_check(memcmp(inbox, pattern + side->read % PERIOD, count) == 0);
	side->read += count;
	if (count > 0)
		idle_turns = 0;
}

static void
put_back(struct side *side, size_t most)
{
	size_t count = most < side->read ? most : side->read;
	side->read -= count;
	struct evbuffer *input = bufferevent_get_input(top(side));
	fuzz_check(evbuffer_prepend(input, pattern + side->read % PERIOD, count) == 0);
}

static void
give(struct side *side, size_t count)
{
	const char *bytes = pattern + side->written % PERIOD;
	side->written += count;
	fuzz_check(bufferevent_write(top(side), bytes, count) == 0);
}

static void
close_side(struct side *side)
{
	if (side->height == 0)
		return;
	struct bufferevent *bev = top(side);
	side->height = 0;
	bufferevent_free(bev);
}

static void
set_marks(struct side *side)
{
	struct bufferevent *layer = side->layers[pick(side->height)];
	short direction = pick(2) ? EV_READ : EV_WRITE;
	size_t high = pick_mark();
	bool has_low = pick(2) && (layer == top(side) || direction == EV_WRITE);
	bufferevent_setwatermark(layer, direction, has_low ? high / 2 : 0, high);
}

static void
set_limit(struct bufferevent *bottom)
{
	unsigned choice = pick(7);
	if (choice < 3)
		bufferevent_set_rate_limit(bottom, choice < 2 ? rates[choice] : NULL);
	else if (choice == 3)
		bufferevent_add_to_rate_limit_group(bottom, group);
	else if (choice == 4)
		bufferevent_remove_from_rate_limit_group(bottom);
	else if (choice == 5)
		bufferevent_set_max_single_read(bottom, pick_mark());
	else
		bufferevent_set_max_single_write(bottom, pick_mark());
}

static void
act(void)
{
	struct side *side = &sides[pick(2)];
	if (side->height == 0 || choices.len == 0)
		return;
	short directions = (short[]){ EV_READ, EV_WRITE, EV_READ | EV_WRITE }[pick(3)];
	switch (pick(14)) {
	case 0:
	case 1:
	case 2:
		give(side, pick_size());
		break;
	case 3:
		take(side, pick_size());
		break;
	case 4:
		put_back(side, pick_size());
		break;
	case 5:
		bufferevent_enable(top(side), directions);
		break;
	case 6:
		bufferevent_disable(top(side), directions);
		break;
	case 7:
		set_marks(side);
		break;
	case 8:
		set_limit(side->layers[0]);
		break;
	case 9:
		side->appetite = pick_size();
		break;
	case 10:
		bufferevent_flush(top(side), directions, pick(2) ? BEV_FLUSH : BEV_NORMAL);
		break;
	case 11: {
		const struct timeval timeout = { 0, pick(4) * 1500L };
		bufferevent_set_timeouts(top(side), &timeout, &timeout);
		break;
	}
	case 12:
		bufferevent_trigger(top(side), directions, pick(2) ? BEV_TRIG_DEFER_CALLBACKS : 0);
		break;
	default:
		if (pick(8) == 0)
			close_side(side);
	}
}

static void
on_write(struct bufferevent *bev, void *arg)
{
	fuzz_check(((struct side *)arg)->height > 0);
	if (pick(2))
		act();
}

static void
on_read(struct bufferevent *bev, void *arg)
{
	struct side *side = arg;
	fuzz_check(side->height > 0);
	take(side, side->appetite);
	if (pick(2))
		act();
}

static void
on_event(struct bufferevent *bev, short what, void *arg)
{
	fuzz_check(what & BEV_EVENT_TIMEOUT || sides[0].height == 0 || sides[1].height == 0);
	on_write(bev, arg);
}

static enum bufferevent_filter_result
pass_a_piece(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
             enum bufferevent_flush_mode mode, void *unused)
{
	size_t most = limit < 0 || limit > 1000 ? 1000 : (size_t)limit;
	return evbuffer_remove_buffer(from, to, most) > 0 ? BEV_OK : BEV_NEED_MORE;
}

static int
pick_options(void)
{
	return BEV_OPT_CLOSE_ON_FREE | (pick(2) ? BEV_OPT_DEFER_CALLBACKS : 0);
}

static void
build_side(struct side *side, struct bufferevent *bottom)
{
	fuzz_check(bottom != NULL);
	*side = (struct side){ .layers = { bottom }, .height = 1, .appetite = LARGEST_WRITE };
	for (unsigned filters = pick(MOST_LAYERS); filters > 0; filters--) {
		bufferevent_filter_cb function = pick(2) ? pass_a_piece : NULL;
		struct bufferevent *filter = bufferevent_filter_new(top(side), function, function,
		                                                    pick_options(), NULL, NULL);
		fuzz_check(filter != NULL);
		side->layers[side->height++] = filter;
	}
	bufferevent_setcb(top(side), on_read, on_write, on_event, side);
	bufferevent_enable(top(side), EV_READ);
}

static void
connect_sides(void)
{
	struct bufferevent *ends[2];
	int fds[2];
	if (pick(2)) {
		fuzz_check(bufferevent_pair_new(base, 0, ends) == 0);
	} else {
		fuzz_check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds) == 0);
		setsockopt(fds[0], SOL_SOCKET, SO_SNDBUF, &(int){ 4096 }, sizeof(int));
		for (int i = 0; i < 2; i++)
			ends[i] = bufferevent_socket_new(base, fds[i], pick_options());
	}
	for (int i = 0; i < 2; i++)
		build_side(&sides[i], ends[i]);
}

static void
count_turn(void)
{
	fuzz_check(++idle_turns < MOST_IDLE_TURNS);
}

static void
run_for_ticks(long ticks)
{
	idle_turns = 0;
	event_base_loopexit(base, &(struct timeval){ 0, ticks * TICK_US });
	fuzz_check(event_base_dispatch(base) == 0);
}

/* Enables only what is disabled, and leaves marks and limits, so that no stall is cured here. */
static void
read_all_from_now_on(struct side *side)
{
	size_t high;
	side->appetite = LARGEST_WRITE;
	bufferevent_set_timeouts(top(side), NULL, NULL);
	bufferevent_getwatermark(top(side), EV_READ, NULL, &high);
	bufferevent_setwatermark(top(side), EV_READ, 0, high);
	bufferevent_enable(top(side), (EV_READ | EV_WRITE) & ~bufferevent_get_enabled(top(side)));
}

static void
check_that_all_arrives(void)
{
	read_all_from_now_on(&sides[0]);
	read_all_from_now_on(&sides[1]);
	while (sides[0].read != sides[1].written || sides[1].read != sides[0].written) {
		size_t before = sides[0].read + sides[1].read;
		take(&sides[0], LARGEST_WRITE);
		take(&sides[1], LARGEST_WRITE);
		run_for_ticks(30);
		fuzz_check(sides[0].read + sides[1].read > before);
	}
}

FUZZ_TARGET(streams)
{
	for (size_t i = 0; i < sizeof pattern && pattern[sizeof pattern - 1] == 0; i++)
		pattern[i] = (char)(1 + i % PERIOD);
	choices = fuzz_bytes(&input, MOST_CHOICES);
	fake_time_start();
	before_each_poll = count_turn;
	base = event_base_new();
	for (size_t i = 0, rate = LEAST_RATE; i < 2; i++, rate *= 5)
		rates[i] = ev_token_bucket_cfg_new(rate, 2 * rate, rate, 2 * rate,
		                                   &(struct timeval){ 0, TICK_US });
	group = bufferevent_rate_limit_group_new(base, rates[1]);

	connect_sides();
	while (choices.len > 0) {
		if (pick(4) == 0)
			run_for_ticks(pick(4));
		else
			act();
	}
	if (sides[0].height > 0 && sides[1].height > 0)
		check_that_all_arrives();

	close_side(&sides[0]);
	close_side(&sides[1]);
	run_for_ticks(0);
	bufferevent_rate_limit_group_free(group);
	event_base_free(base);
	ev_token_bucket_cfg_free(rates[0]);
	ev_token_bucket_cfg_free(rates[1]);
	before_each_poll = NULL;
	fake_time_stop();
}
