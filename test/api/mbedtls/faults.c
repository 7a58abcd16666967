/* A conversation on mbedTLS when memory runs out or a system call fails. */
#include "support/faults.h"

#include "engine.h"
#include "support/memory.h"

enum { MESSAGE = 20000 };

static bool failed;

static void
on_event(struct bufferevent *stream, short what, void *unused)
{
	failed |= (what & BEV_EVENT_ERROR) != 0;
}

static bool
send_message(struct bufferevent *client, struct bufferevent *server)
{
	static const char message[MESSAGE];
	bufferevent_setcb(client, NULL, NULL, on_event, NULL);
	bufferevent_setcb(server, NULL, NULL, on_event, NULL);
	if (bufferevent_enable(server, EV_READ) != 0 ||
	    bufferevent_write(client, message, MESSAGE) != 0)
		return false;
	for (int turn = 0; turn < 100 && !failed && input_length(server) < MESSAGE; turn++)
		failed |= event_base_loop(base, EVLOOP_NONBLOCK) < 0;
	ck_assert_msg(failed || input_length(server) == MESSAGE, "a failure went unreported");
	return !failed;
}

static bool
converse(void)
{
	int fds[2];
	failed = false;
	if ((base = event_base_new()) == NULL)
		return false;
	socket_pair(fds);
	struct bufferevent *ends[] = { new_tls(fds[0], NULL, CLIENT | OLD, BEV_OPT_CLOSE_ON_FREE),
		                       new_tls(fds[1], NULL, OLD, BEV_OPT_CLOSE_ON_FREE) };
	bool finished = ends[0] != NULL && ends[1] != NULL && send_message(ends[0], ends[1]);
	for (int i = 0; i < 2; i++) {
		if (ends[i] != NULL)
			bufferevent_free(ends[i]);
		else
			close(fds[i]);
	}
	event_base_free(base);
	return finished;
}

/* Many handshakes follow, so they are cheap ones, with a shared key. */
static void
share_a_key(void)
{
	static const int suites[] = { MBEDTLS_TLS_PSK_WITH_AES_128_GCM_SHA256, 0 };
	static const unsigned char key[16] = "a key for tests";
	for (int traits = OLD; traits <= (OLD | CLIENT); traits += CLIENT) {
		mbedtls_ssl_conf_ciphersuites(config_for(traits), suites);
		ck_assert_int_eq(mbedtls_ssl_conf_psk(config_for(traits), key, sizeof key, key, 1),
		                 0);
	}
}

TEST_OURS(any_failed_system_call_is_reported_or_overcome)
{
	share_a_key();
	fail_each_system_call(converse);
}
END_TEST

#ifndef EVENT__DISABLE_MM_REPLACEMENT

TEST_OURS(any_refused_allocation_is_reported_and_leaks_nothing)
{
	share_a_key();
	refuse_each_allocation(converse);
}
END_TEST

#endif
