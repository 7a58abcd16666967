/* Making TLS bufferevents, what they own, and their settings. */
#include "openssl_engine.h"

TEST_FIXTURE(link_set_up, link_tear_down)

static void
note_freeing(void *ssl, void *mark, CRYPTO_EX_DATA *data, int index, long number, void *unused)
{
	if (mark != NULL)
		note("freed");
}

static SSL *
watched(SSL *ssl)
{
	ck_assert(
		SSL_set_ex_data(ssl, SSL_get_ex_new_index(0, NULL, NULL, NULL, note_freeing), ssl));
	return ssl;
}

TEST_EACH(it_shows_its_ssl_and_descriptor, FORMS)
{
	int fds[2];
	socket_pair(fds);
	open_near(fds[0], _i);
	ck_assert_ptr_eq(bufferevent_openssl_get_ssl(bev), near);
	ck_assert_ptr_eq(bufferevent_get_underlying(bev), below);
	ck_assert_int_eq(bufferevent_getfd(bev), fds[0]);
	ck_assert_int_eq(SSL_get_fd(near), _i & FILTER ? -1 : fds[0]);
	ck_assert(SSL_get_mode(near) & SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	ck_assert_int_eq(bufferevent_flush(bev, EV_WRITE, BEV_FINISHED), 0);
}
END_TEST

TEST(the_socket_that_the_ssl_has_is_adopted)
{
	int fds[2];
	socket_pair(fds);
	near = new_ssl(0);
	BIO *bio = BIO_new_socket(fds[0], BIO_CLOSE);
	SSL_set_bio(near, bio, bio);
	bev = bufferevent_openssl_socket_new(base, -1, near, BUFFEREVENT_SSL_ACCEPTING, 0);
	ck_assert_int_eq(bufferevent_getfd(bev), fds[0]);
	open_far(fds[1], 0);
	ck_assert(shake_hands());
	ck_assert_int_eq(BIO_get_fd(bio, NULL), fds[0]);
	free_bev();
	SSL_free(near);
	ck_assert(is_open(fds[0]));
}
END_TEST

TEST(another_socket_than_the_ssl_has_is_refused_and_the_ssl_freed)
{
	int fds[2];
	socket_pair(fds);
	SSL *ssl = watched(new_ssl(0));
	ck_assert(SSL_set_fd(ssl, fds[0]));
	ck_assert_ptr_null(bufferevent_openssl_socket_new(base, fds[1], ssl, BUFFEREVENT_SSL_OPEN,
	                                                  BEV_OPT_CLOSE_ON_FREE));
	assert_story("freed");
}
END_TEST

TEST(a_filter_needs_something_to_ride_on)
{
	ck_assert_ptr_null(bufferevent_openssl_filter_new(
		base, NULL, watched(new_ssl(0)), BUFFEREVENT_SSL_OPEN, BEV_OPT_CLOSE_ON_FREE));
	assert_story("freed");
}
END_TEST

TEST_EACH(what_it_owns_goes_in_a_later_step_and_with_no_close_notify, FORMS)
{
	establish(_i);
	watched(near);
	int fd = bufferevent_getfd(bev);
	free_bev();
	assert_story("");
	ck_assert(is_open(fd));
	assert_next("freed");
	ck_assert(!is_open(fd));
	signal(SIGPIPE, SIG_IGN);
	ck_assert_str_eq(far_text(), "<cut>");
}
END_TEST

TEST_EACH(what_it_borrowed_survives, FORMS)
{
	establish(_i | BORROWED);
	watched(near);
	int fd = bufferevent_getfd(bev);
	free_bev();
	assert_next("");
	ck_assert(is_open(fd));
	SSL_free(near);
	assert_story("freed");
	bev = below;
	ck_assert(below == NULL || below->readcb == NULL);
}
END_TEST

TEST(a_filter_clears_the_read_marks_below_and_enables_it)
{
	open_socket(BEV_OPT_CLOSE_ON_FREE);
	below = bev;
	bufferevent_setwatermark(below, EV_READ, 10, 20);
	bufferevent_disable(below, EV_WRITE);
	bev = bufferevent_openssl_filter_new(base, below, new_ssl(0), BUFFEREVENT_SSL_ACCEPTING,
	                                     BEV_OPT_CLOSE_ON_FREE);
	ck_assert_uint_eq(below->wm_read.low + below->wm_read.high, 0);
	ck_assert_int_eq(bufferevent_get_enabled(below), EV_READ | EV_WRITE);
}
END_TEST

TEST(other_kinds_of_bufferevent_are_told_apart)
{
	open_socket(BEV_OPT_CLOSE_ON_FREE);
	bufferevent_openssl_set_allow_dirty_shutdown(bev, 1);
	ck_assert_ptr_null(bufferevent_openssl_get_ssl(bev));
	ck_assert_int_eq(bufferevent_openssl_get_allow_dirty_shutdown(bev), -1);
	ck_assert_uint_eq(bufferevent_get_openssl_error(bev), 0);
	ck_assert_int_eq(bufferevent_ssl_renegotiate(bev), -1);
}
END_TEST

TEST_OURS(flags_are_set_and_cleared_and_give_their_earlier_state)
{
	enum { DIRTY = BUFFEREVENT_SSL_DIRTY_SHUTDOWN, BATCH = BUFFEREVENT_SSL_BATCH_WRITE };
	open_link(0);
	ck_assert_uint_eq(bufferevent_ssl_set_flags(bev, DIRTY | 64), 0);
	ck_assert_int_eq(bufferevent_openssl_get_allow_dirty_shutdown(bev), 1);
	ck_assert_uint_eq(bufferevent_ssl_set_flags(bev, BATCH), DIRTY);
	bufferevent_openssl_set_allow_dirty_shutdown(bev, 0);
	ck_assert_uint_eq(bufferevent_ssl_clear_flags(bev, BATCH), BATCH);
	ck_assert_uint_eq(bufferevent_ssl_get_flags(bev), 0);
	ck_assert_uint_eq(bufferevent_ssl_set_flags(bev, 64), EV_UINT64_MAX);
	ck_assert_uint_eq(bufferevent_ssl_clear_flags(bev, 0), EV_UINT64_MAX);

	open_socket(BEV_OPT_CLOSE_ON_FREE);
	ck_assert_uint_eq(bufferevent_ssl_get_flags(bev), EV_UINT64_MAX);
	ck_assert_uint_eq(bufferevent_ssl_set_flags(bev, DIRTY), EV_UINT64_MAX);
	ck_assert_uint_eq(bufferevent_ssl_clear_flags(bev, DIRTY), EV_UINT64_MAX);
}
END_TEST

TEST_OURS(it_needs_an_ssl_and_a_known_state)
{
	ck_assert_ptr_null(bufferevent_openssl_socket_new(base, -1, NULL, BUFFEREVENT_SSL_OPEN, 0));
	ck_assert_int_eq(errno, EINVAL);
	ck_assert_ptr_null(bufferevent_openssl_socket_new(
		base, -1, new_ssl(0), BUFFEREVENT_SSL_ACCEPTING + 1, BEV_OPT_CLOSE_ON_FREE));
}
END_TEST
