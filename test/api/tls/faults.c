/* TLS bufferevents when memory runs out or a system call fails, and what they hold when idle. */
#include "support/faults.h"

#include "link.h"
#include "support/memory.h"

enum { MESSAGE = 20000 };

/* Of the server and the client together. */
enum kind { SOCKETS, FILTERS, BORROWED_AND_OWN_IO, RENEGOTIATING, KINDS };

static SSL_CTX *contexts[2];
static enum kind kind;
static bool failed, closed, ended;

static void
on_event(struct bufferevent *stream, short what, void *unused)
{
	failed |= (what & BEV_EVENT_ERROR) != 0;
	ended |= (what & BEV_EVENT_EOF) != 0;
}

static void
on_closed(struct bufferevent *stream, int error, void *unused)
{
	closed = true;
	failed |= error != 0;
}

struct end {
	SSL *ssl;
	struct bufferevent *below, *stream;
};

static struct end
open_end(int fd, bool is_client)
{
	enum bufferevent_ssl_state role = role_of(is_client ? CLIENT : 0);
	int options = kind == BORROWED_AND_OWN_IO ? 0 : BEV_OPT_CLOSE_ON_FREE;
	struct end end = { 0 };
	if (kind == FILTERS && (end.below = bufferevent_socket_new(base, fd, 0)) == NULL)
		return end;
	end.ssl = SSL_new(contexts[is_client]);
	end.stream =
		kind == FILTERS
			? bufferevent_openssl_filter_new(base, end.below, end.ssl, role, options)
			: bufferevent_openssl_socket_new(base, fd, end.ssl, role, options);
	if (end.stream == NULL)
		return end;
	bufferevent_setcb(end.stream, NULL, NULL, on_event, NULL);
	if (kind == BORROWED_AND_OWN_IO && is_client)
		SSL_set_fd(end.ssl, fd);
	return end;
}

static void
free_end(const struct end *end)
{
	if (end->stream != NULL || end->below != NULL)
		bufferevent_free(end->stream != NULL ? end->stream : end->below);
	if (kind == BORROWED_AND_OWN_IO)
		SSL_free(end->ssl);
}

static void
run_until(const bool *done)
{
	for (int turn = 0; turn < 100 && !failed && !*done; turn++)
		failed |= event_base_loop(base, EVLOOP_NONBLOCK) < 0;
	ck_assert_msg(failed || *done, "a failure went unreported");
}

static bool
send_and_close(struct bufferevent *client, struct bufferevent *server)
{
	static char message[MESSAGE], arrived[MESSAGE];
	for (int i = 0; i < MESSAGE; i++)
		message[i] = (char)(i % 251);
	if (bufferevent_enable(server, EV_READ) != 0)
		return false;
	if (kind == RENEGOTIATING) {
		for (int turn = 0;
		     turn < 100 && !failed && bufferevent_ssl_renegotiate(client) != 0; turn++)
			failed |= event_base_loop(base, EVLOOP_NONBLOCK) < 0;
	}
	if (bufferevent_write(client, message, MESSAGE) != 0 ||
	    eventail_bufferevent_close(client, EVENTAIL_CLOSE_SENDING, NULL, on_closed, NULL) != 0)
		return false;
	run_until(&closed);
	run_until(&ended);
	size_t len = bufferevent_read(server, arrived, MESSAGE);
	ck_assert(memcmp(arrived, message, len) == 0 && (failed || len == MESSAGE));
	return !failed;
}

static bool
converse(void)
{
	int fds[2];
	failed = closed = ended = false;
	if ((base = event_base_new()) == NULL)
		return false;
	socket_pair(fds);
	struct end ends[] = { open_end(fds[0], true), open_end(fds[1], false) };
	bool finished = ends[0].stream != NULL && ends[1].stream != NULL &&
	                send_and_close(ends[0].stream, ends[1].stream);
	for (int i = 0; i < 2; i++)
		free_end(&ends[i]);
	event_base_free(base);
	for (int i = 0; i < 2; i++)
		if (kind == FILTERS || kind == BORROWED_AND_OWN_IO || ends[i].stream == NULL)
			close(fds[i]);
	return finished;
}

/* Hundreds of handshakes follow, so they are cheap ones, with no certificate to verify. */
static void
choose(enum kind chosen)
{
	kind = chosen;
	int version = kind == RENEGOTIATING ? TLS1_2_VERSION : TLS1_3_VERSION;
	contexts[0] = tls_server_context(version);
	contexts[1] = tls_client_context(version);
	tls_allow_renegotiation(contexts[0]);
	SSL_CTX_set_num_tickets(contexts[0], 0);
	SSL_CTX_set_verify(contexts[1], SSL_VERIFY_NONE, NULL);
}

TEST_OURS_EACH(any_failed_system_call_is_reported_or_overcome, KINDS)
{
	choose(_i);
	fail_each_system_call(converse);
}
END_TEST

#ifndef EVENT__DISABLE_MM_REPLACEMENT

TEST_OURS_EACH(any_refused_allocation_is_reported_and_leaks_nothing, KINDS)
{
	choose(_i);
	refuse_each_allocation(converse);
}
END_TEST

TEST_OURS_EACH(an_idle_connection_holds_no_buffers, FORMS)
{
	watch_memory();
	link_set_up();
	establish(_i);
	bufferevent_setcb(bev, note_and_drain, NULL, note_event, "");
	long idle = live_bytes();
	far_send_filler(100000);
	write_filler(bev, 1000000);
	ck_assert_uint_eq(far_read_all(), 1000000);
	ck_assert_int_eq(write(peer, "\x17\x03", 2), 2);
	settle();
	ck_assert_int_le(live_bytes(), idle + 512); /* The poller's tables may have grown. */
	link_tear_down();
}
END_TEST

#endif
