/* Whole conversations between two TLS bufferevents, cut up in awkward ways. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include <event2/thread.h>

#include "link.h"

static struct bufferevent *other; /* The server, where `bev` is the client. */
static uint64_t seed;
static size_t sent;
static atomic_size_t returned;

static void
set_up(void)
{
#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
	ck_assert_int_eq(evthread_use_pthreads(), 0);
#endif
	signal(SIGPIPE, SIG_IGN);
	base_set_up();
}

static void
tear_down(void)
{
	bufferevent_free(other);
	link_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static char
byte_at(size_t position)
{
	return (char)(position % 251);
}

static void
send_next(size_t len)
{
	static char piece[1 << 16];
	struct evbuffer *buf = evbuffer_new();
	for (size_t i = 0; i < len; i++)
		piece[i] = byte_at(sent++);
	if (evbuffer_add(buf, piece, len) != 0 || bufferevent_write_buffer(bev, buf) != 0)
		ck_abort_msg("cannot write");
	evbuffer_free(buf);
}

static void
check_returned(size_t most)
{
	static char piece[1 << 16];
	size_t len = bufferevent_read(bev, piece, most < sizeof piece ? most : sizeof piece);
	size_t at = returned;
	for (size_t i = 0; i < len; i++)
		if (piece[i] != byte_at(at + i))
			ck_abort_msg("byte %zu came back wrong", at + i);
	returned += len;
}

static void
check_all_returned(struct bufferevent *stream, void *unused)
{
	while (input_length(stream) > 0)
		check_returned(SIZE_MAX);
}

static void
echo(struct bufferevent *stream, void *unused)
{
	bufferevent_write_buffer(stream, bufferevent_get_input(stream));
}

static void
allow_only_connected(struct bufferevent *stream, short what, void *unused)
{
	ck_assert_int_eq(what, BEV_EVENT_CONNECTED);
}

static struct bufferevent *
secure(struct bufferevent *carrier, int traits)
{
	return new_tls(-1, carrier, traits, BEV_OPT_CLOSE_ON_FREE);
}

static struct bufferevent *
open_end(int fd, int traits, int options)
{
	options |= BEV_OPT_CLOSE_ON_FREE;
	return new_tls(fd, traits & FILTER ? bufferevent_socket_new(base, fd, options) : NULL,
	               traits, options);
}

static void
start_echo(bufferevent_data_cb on_return)
{
	bufferevent_setcb(other, echo, NULL, allow_only_connected, NULL);
	bufferevent_setcb(bev, on_return, NULL, allow_only_connected, NULL);
	bufferevent_enable(other, EV_READ);
	bufferevent_enable(bev, EV_READ);
}

static void
open_ends(int traits, int options)
{
	int fds[2];
	socket_pair(fds);
	bev = open_end(fds[0], traits | CLIENT, options);
	other = open_end(fds[1], traits, options);
}

static bool
pass_one_byte(int from, int to)
{
	char byte;
	return read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1;
}

TEST_EACH(records_may_be_split_at_every_byte, FORMS_AND_VERSIONS)
{
	int left[2], right[2];
	socket_pair(left);
	socket_pair(right);
	bev = open_end(left[0], _i | CLIENT, 0);
	other = open_end(right[0], _i, 0);
	start_echo(check_all_returned);
	send_next(300);
	do
		event_base_loop(base, EVLOOP_NONBLOCK);
	while (pass_one_byte(left[1], right[1]) || pass_one_byte(right[1], left[1]));
	ck_assert_uint_eq(returned, 300);
}
END_TEST

TEST_EACH(it_runs_over_a_pair_and_over_itself, 2)
{
	struct bufferevent *pair[2];
	ck_assert_int_eq(bufferevent_pair_new(base, 0, pair), 0);
	bev = secure(pair[0], CLIENT);
	other = secure(pair[1], 0);
	if (_i == 1) {
		bev = secure(bev, CLIENT | OLD);
		other = secure(other, OLD);
	}
	start_echo(check_all_returned);
	send_next(50000);
	RUN_UNTIL(returned == sent);
}
END_TEST

TEST(a_file_is_sent_like_any_data)
{
	open_ends(0, 0);
	start_echo(check_all_returned);
	send_next(10);
	FILE *file = tmpfile();
	while (sent < 200000)
		fputc(byte_at(sent++), file);
	fflush(file);
	ck_assert_int_eq(evbuffer_add_file(bufferevent_get_output(bev), dup(fileno(file)), 0, -1),
	                 0);
	fclose(file);
	RUN_UNTIL(returned == sent);
}
END_TEST

static size_t
random_size(void)
{
	return 1 + random_below(&seed, 2u << random_below(&seed, 16));
}

static void
act_at_random(void)
{
	struct bufferevent *end = random_below(&seed, 2) ? bev : other;
	short direction = random_below(&seed, 2) ? EV_READ : EV_WRITE;
	switch (random_below(&seed, 8)) {
	case 0:
	case 1:
		send_next(random_size());
		break;
	case 2:
		check_returned(random_size());
		break;
	case 3:
		bufferevent_setwatermark(end, EV_READ, 0, random_size());
		break;
	case 4:
		bufferevent_disable(end, direction);
		break;
	case 5:
		bufferevent_enable(end, EV_READ | EV_WRITE);
		break;
	default:
		event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	}
}

/* The last runs have OpenSSL do its own I/O. */
TEST_OURS_EACH(slow_readers_behind_marks_lose_nothing_and_never_stall, 3 * FORMS_AND_VERSIONS)
{
	seed = _i;
	open_ends(_i % FORMS_AND_VERSIONS,
	          _i / FORMS_AND_VERSIONS == 1 ? BEV_OPT_DEFER_CALLBACKS : 0);
	int size = 4096, fd = bufferevent_getfd(bev);
	if (!ON_WINDOWS) /* Over TCP so little room would stall each write. */
		setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof size);
	SSL *ssl = _i / FORMS_AND_VERSIONS == 2 ? bufferevent_openssl_get_ssl(bev) : NULL;
	if (ssl != NULL && !(_i & FILTER))
		ck_assert(SSL_set_fd(ssl, fd));
	else if (ssl != NULL)
		SSL_set_read_ahead(ssl, 1);
	start_echo(NULL);
	for (int step = 0; step < 600; step++)
		act_at_random();

	bufferevent_enable(bev, EV_READ | EV_WRITE);
	bufferevent_enable(other, EV_READ | EV_WRITE);
	/* On Windows the link is TCP, which can pause for a delayed acknowledgement. */
	for (int tries = ON_WINDOWS ? 200 : 1; tries > 0 && returned < sent; tries--) {
		usleep(ON_WINDOWS * 50000);
		for (settle(); input_length(bev) > 0; settle())
			check_returned(SIZE_MAX);
	}
	ck_assert_uint_eq(returned, sent);
}
END_TEST

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED

enum { THREAD_WRITES = 300, THREAD_PIECE = 1000 };

static void *
write_from_thread(void *unused)
{
	for (int i = 0; i < THREAD_WRITES; i++)
		send_next(THREAD_PIECE);
	return NULL;
}

TEST_EACH(another_thread_may_write, FORMS)
{
	open_ends(_i, BEV_OPT_THREADSAFE);
	start_echo(check_all_returned);
	pthread_t thread;
	ck_assert_int_eq(pthread_create(&thread, NULL, write_from_thread, NULL), 0);
	RUN_UNTIL(returned == (size_t)THREAD_WRITES * THREAD_PIECE);
	pthread_join(thread, NULL);
}
END_TEST

static atomic_bool is_freed;

static void *
meddle_and_free(void *unused)
{
	for (int i = 0; i < THREAD_WRITES / 10; i++) {
		send_next(THREAD_PIECE);
		bufferevent_disable(bev, EV_READ | EV_WRITE);
		bufferevent_setwatermark(bev, EV_READ, 0, i);
		bufferevent_set_timeouts(bev, MS(60000), MS(60000));
		allow_dirty_shutdown(bev, i % 2);
		take_error(bev);
		bufferevent_enable(bev, EV_READ | EV_WRITE);
		while (returned + THREAD_PIECE < sent)
			usleep(100);
	}
	renegotiate(bev);
	bufferevent_free(bev);
	is_freed = true;
	return NULL;
}

static void
note_the_end(struct bufferevent *stream, short what, void *has_ended)
{
	*(bool *)has_ended |= (what & (BEV_EVENT_EOF | BEV_EVENT_ERROR)) != 0;
}

TEST_OURS_EACH(another_thread_may_reconfigure_and_free, FORMS_AND_VERSIONS)
{
	static bool has_ended;
	open_ends(_i, BEV_OPT_THREADSAFE);
	start_echo(check_all_returned);
	bufferevent_setcb(other, echo, NULL, note_the_end, &has_ended);
	pthread_t thread;
	ck_assert_int_eq(pthread_create(&thread, NULL, meddle_and_free, NULL), 0);
	RUN_UNTIL(is_freed && has_ended);
	pthread_join(thread, NULL);
	bev = NULL;
}
END_TEST

#endif
