/* TLS bufferevents when memory runs out, and what they hold when idle. */
#include "support/memory.h"

#include <eventail.h>

#include "link.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

enum { MESSAGE = 40000 };

static SSL_CTX *contexts[2];
static bool as_filter, failed, closed;

static void
on_event(struct bufferevent *stream, short what, void *unused)
{
	failed |= (what & BEV_EVENT_ERROR) != 0;
}

static void
on_closed(struct bufferevent *stream, int error, void *unused)
{
	closed = true;
	failed |= error != 0;
}

static struct bufferevent *
open_end(int fd, bool is_client)
{
	enum bufferevent_ssl_state role = role_of(is_client ? CLIENT : 0);
	struct bufferevent *carrier = NULL, *end;
	if (as_filter && (carrier = bufferevent_socket_new(base, fd, 0)) == NULL)
		return NULL;
	SSL *ssl = SSL_new(contexts[is_client]);
	end = as_filter
	              ? bufferevent_openssl_filter_new(base, carrier, ssl, role,
	                                               BEV_OPT_CLOSE_ON_FREE)
	              : bufferevent_openssl_socket_new(base, fd, ssl, role, BEV_OPT_CLOSE_ON_FREE);
	if (end == NULL && carrier != NULL)
		bufferevent_free(carrier);
	if (end != NULL)
		bufferevent_setcb(end, NULL, NULL, on_event, NULL);
	return end;
}

static bool
send_and_close(struct bufferevent *client, struct bufferevent *server)
{
	static char message[MESSAGE] = "a message", arrived[MESSAGE];
	if (bufferevent_enable(server, EV_READ) != 0 ||
	    bufferevent_write(client, message, MESSAGE) != 0 ||
	    eventail_bufferevent_close(client, EVENTAIL_CLOSE_SENDING, NULL, on_closed, NULL) != 0)
		return false;
	for (int turn = 0; turn < 3 && !failed; turn++)
		failed |= event_base_loop(base, EVLOOP_NONBLOCK) < 0;
	size_t len = bufferevent_read(server, arrived, MESSAGE);
	ck_assert_mem_eq(arrived, message, len);
	ck_assert_msg(failed || (closed && len == MESSAGE), "a failure went unreported");
	return !failed;
}

static bool
converse(void)
{
	int fds[2];
	failed = closed = false;
	if ((base = event_base_new()) == NULL)
		return false;
	socket_pair(fds);
	struct bufferevent *ends[] = { open_end(fds[0], true), open_end(fds[1], false) };
	bool finished = ends[0] != NULL && ends[1] != NULL && send_and_close(ends[0], ends[1]);
	for (int i = 0; i < 2; i++)
		if (ends[i] != NULL)
			bufferevent_free(ends[i]);
	event_base_free(base);
	for (int i = 0; i < 2; i++)
		if (as_filter || ends[i] == NULL)
			close(fds[i]);
	return finished;
}

TEST_OURS_EACH(any_refused_allocation_is_reported_and_leaks_nothing, FORMS)
{
	as_filter = _i & FILTER;
	contexts[0] = tls_server_context(0);
	contexts[1] = tls_client_context(0);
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
