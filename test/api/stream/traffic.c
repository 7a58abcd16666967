/* Seeded random traffic through stacks of streams, and many connections at once. */
#include <event2/listener.h>

#include "rig.h"

enum { TOTAL = 400000, SEEDS = ON_WINDOWS ? 12 : 24, CONNECTIONS = 400 };

TEST_FIXTURE(rig_set_up, rig_tear_down)

static uint64_t seed;
static size_t sent, received;
static int echoed, ended;

static char
byte_at(size_t position)
{
	return (char)(position * 31 + position / 251);
}

static uint32_t
any_size(void)
{
	return 1 + random_below(&seed, 1u << (4 + random_below(&seed, 13)));
}

static void
send_some(struct bufferevent *stream)
{
	static char piece[1 << 16];
	size_t len = any_size();
	len = len < TOTAL - sent ? len : TOTAL - sent;
	for (size_t i = 0; i < len; i++)
		piece[i] = byte_at(sent++);
	bufferevent_write(stream, piece, len);
}

static void
take(struct bufferevent *stream, size_t most)
{
	static char piece[TOTAL];
	if (stream->wm_read.high != 0 && input_length(stream) > stream->wm_read.high)
		ck_abort_msg("the input passed its high mark");
	size_t len = bufferevent_read(stream, piece, most);
	for (size_t i = 0; i < len; i++) {
		if (piece[i] != byte_at(received++))
			ck_abort_msg("byte %zu is wrong", received - 1);
	}
}

static void
take_some(struct bufferevent *stream, void *unused)
{
	take(stream, any_size());
	if (random_below(&seed, 8) == 0)
		bufferevent_disable(stream, EV_READ);
}

static void
take_all(struct bufferevent *stream, void *unused)
{
	take(stream, TOTAL);
}

static int
any_options(void)
{
	return BEV_OPT_CLOSE_ON_FREE | (random_below(&seed, 2) ? BEV_OPT_DEFER_CALLBACKS : 0);
}

static struct bufferevent *
add_marks_and_filters(struct bufferevent *stream)
{
	for (int filters = random_below(&seed, 3);; filters--) {
		if (random_below(&seed, 2))
			bufferevent_setwatermark(stream, EV_READ | EV_WRITE, 0, 200 + any_size());
		if (filters == 0)
			return stream;
		stream = bufferevent_filter_new(stream, NULL, NULL, any_options(), NULL, NULL);
	}
}

TEST_OURS_EACH(every_byte_crosses_any_stack_in_order_and_unaided, SEEDS)
{
	struct bufferevent *ends[2];
	seed = _i + 1;
	if (_i % 2) {
		bufferevent_pair_new(base, 0, ends);
	} else {
		int fds[2];
		socket_pair(fds);
		for (int i = 0; i < 2; i++)
			ends[i] = bufferevent_socket_new(base, fds[i], any_options());
	}
	struct bufferevent *writer = add_marks_and_filters(ends[0]);
	bev = add_marks_and_filters(ends[1]);
	bufferevent_setcb(bev, take_some, NULL, note_event, "");

	while (sent < TOTAL) {
		uint32_t step = random_below(&seed, 8);
		if (step == 0)
			bufferevent_disable(writer, EV_WRITE);
		else if (step == 1)
			bufferevent_enable(writer, EV_WRITE);
		else if (step == 2)
			bufferevent_enable(bev, EV_READ);
		else if (step == 3)
			take(bev, any_size());
		else if (step == 4)
			event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
		else
			send_some(writer);
	}
	bufferevent_setcb(bev, take_all, NULL, note_event, "");
	take_all(bev, NULL);
	bufferevent_enable(writer, EV_WRITE);
	bufferevent_enable(bev, EV_READ);
	assert_next("");
	ck_assert_uint_eq(received, TOTAL);
	bufferevent_free(writer);
}

static void
echo(struct bufferevent *stream, void *unused)
{
	bufferevent_write_buffer(stream, stream->input);
}

static void
count_echo(struct bufferevent *stream, void *unused)
{
	echoed++;
}

static void
free_at_eof(struct bufferevent *stream, short what, void *unused)
{
	ended += what == (BEV_EVENT_READING | BEV_EVENT_EOF);
	bufferevent_free(stream);
}

static void
serve(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address, int len,
      void *unused)
{
	struct bufferevent *stream = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(stream, echo, count_echo, free_at_eof, NULL);
	bufferevent_set_timeouts(stream, MS(60000), MS(60000));
	bufferevent_enable(stream, EV_READ);
}

static int
count_open_sockets(void)
{
	int count = 0, step = ON_WINDOWS ? 4 : 1; /* Handles are multiples of 4. */
	for (int fd = 0; fd < (2 * CONNECTIONS + 100) * step; fd += step)
		count += getsockopt(fd, SOL_SOCKET, SO_TYPE, &(int){ 0 },
		                    &(socklen_t){ sizeof(int) }) == 0;
	return count;
}

TEST(many_connections_each_get_their_own_bytes_and_are_all_closed)
{
	static int clients[CONNECTIONS];
	struct sockaddr_in address;
	struct evconnlistener *listener =
		evconnlistener_new(base, serve, NULL, LEV_OPT_CLOSE_ON_FREE, 0,
	                           loopback_socket(SOCK_STREAM, &address));
	int before = count_open_sockets(), wrong = 0;

	for (int i = 0; i < CONNECTIONS; i++) {
		clients[i] = connect_to(&address);
		wrong += write(clients[i], &i, sizeof i) != sizeof i;
		if (i % 100 == 99)
			RUN_UNTIL(echoed == i + 1);
	}
	for (int i = 0, back = -1; i < CONNECTIONS; i++) {
		wrong += read(clients[i], &back, sizeof back) != sizeof back || back != i;
		close(clients[i]);
	}
	RUN_UNTIL(ended == CONNECTIONS);
	settle();
	ck_assert_int_eq(wrong, 0);
	ck_assert_int_eq(count_open_sockets(), before);
	evconnlistener_free(listener);
}
