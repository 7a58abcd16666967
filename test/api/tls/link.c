#include "link.h"

#include <stdio.h>

SSL *far;
struct bufferevent *below;

void
link_set_up(void)
{
	if (on_reference())
		signal(SIGPIPE, SIG_IGN);
	rig_set_up();
}

void
link_tear_down(void)
{
	SSL_free(far);
	rig_tear_down();
}

SSL *
new_ssl(int traits)
{
	int version = traits & OLD ? TLS1_2_VERSION : newest_version;
	SSL_CTX *context =
		traits & CLIENT ? tls_client_context(version) : tls_server_context(version);
	tls_allow_renegotiation(context);
	SSL *ssl = SSL_new(context);
	ck_assert_ptr_nonnull(ssl);
	SSL_CTX_free(context);
	return ssl;
}

enum bufferevent_ssl_state
role_of(int traits)
{
	return traits & CLIENT ? BUFFEREVENT_SSL_CONNECTING : BUFFEREVENT_SSL_ACCEPTING;
}

void
open_near(int fd, int traits)
{
	int options = (traits & BORROWED ? 0 : BEV_OPT_CLOSE_ON_FREE) |
	              (traits & DEFERRED ? BEV_OPT_DEFER_CALLBACKS : 0);
	if (traits & FILTER)
		below = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
	bev = new_tls(fd, traits & FILTER ? below : NULL, traits, options);
	ck_assert_ptr_nonnull(bev);
	bufferevent_setcb(bev, note_read, NULL, note_event, "");
}

void
open_far(int fd, int traits)
{
	SSL_free(far);
	far = new_ssl(traits ^ CLIENT);
	peer = fd;
	ck_assert(SSL_set_fd(far, fd));
	if (traits & CLIENT)
		SSL_set_accept_state(far);
	else
		SSL_set_connect_state(far);
}

void
open_link(int traits)
{
	int fds[2];
	socket_pair(fds);
	open_near(fds[0], traits);
	open_far(fds[1], traits);
}

bool
shake_hands(void)
{
	for (int flight = 0; flight < 1000; flight++) {
		settle();
		int result = SSL_do_handshake(far);
		if (result == 1 || SSL_get_error(far, result) != SSL_ERROR_WANT_READ) {
			ERR_clear_error();
			settle();
			return result == 1;
		}
	}
	ck_abort_msg("the handshake is stuck");
}

void
establish(int traits)
{
	open_link(traits);
	ck_assert_int_eq(bufferevent_enable(bev, EV_READ), 0);
	ck_assert(shake_hands());
	assert_story("CONNECTED");
	ck_assert_str_eq(far_text(), "");
}

void
far_send(const char *text)
{
	ck_assert_int_gt(SSL_write(far, text, (int)strlen(text)), 0);
}

void
far_send_filler(size_t len)
{
	static const char filler[1 << 17];
	ck_assert_uint_le(len, sizeof filler);
	ck_assert_int_gt(SSL_write(far, filler, (int)len), 0);
}

const char *
far_text(void)
{
	enum { MOST = 255 };
	static char text[MOST + sizeof "<close_notify>"];
	int len = 0, got = 1;
	while (len < MOST && (got = SSL_read(far, text + len, MOST - len)) > 0)
		len += got;
	int why = SSL_get_error(far, got);
	bool is_open = why == SSL_ERROR_NONE || why == SSL_ERROR_WANT_READ;
	snprintf(text + len, sizeof text - len, "%s",
	         why == SSL_ERROR_ZERO_RETURN ? "<close_notify>"
	         : is_open                    ? ""
	                                      : "<cut>");
	ERR_clear_error();
	return text;
}

static size_t
far_read_what_flows(void)
{
	static char sink[1 << 14];
	size_t total = 0, before;
	do {
		before = total;
		settle();
		for (int got; (got = SSL_read(far, sink, sizeof sink)) > 0;)
			total += got;
	} while (total > before);
	return total;
}

size_t
far_read_all(void)
{
	size_t total = far_read_what_flows();
	/* There the link is TCP, and long output may be waiting for a delayed acknowledgement. */
	for (size_t more = total > 50000; ON_WINDOWS && more > 0; total += more) {
		usleep(250000);
		more = far_read_what_flows();
	}
	return total;
}

const char *
run_both_ends(void)
{
	static char text[256];
	text[0] = '\0';
	for (int flight = 0; flight < 6; flight++) {
		settle();
		strncat(text, far_text(), sizeof text - strlen(text) - 1);
	}
	return text;
}
