/* Programs that use the SSL themselves, which the buffering must not get in the way of. */
#include "openssl_engine.h"

TEST_FIXTURE(link_set_up, link_tear_down)

static void
say_goodbye(struct bufferevent *stream, void *unused)
{
	int fd = bufferevent_getfd(stream);
	ck_assert_int_eq(SSL_shutdown(near), 0);
	free_bev();
	SSL_free(near);
	close(fd);
}

TEST_EACH(a_write_callback_may_shut_down_and_free_everything_at_once, 2)
{
	establish(BORROWED | (_i ? OLD : 0));
	bufferevent_setcb(bev, NULL, say_goodbye, note_event, "");
	write_text(bev, "bye");
	assert_next("");
	ck_assert_str_eq(far_text(), "bye<close_notify>");
}
END_TEST

TEST(so_may_a_read_callback_with_more_records_waiting)
{
	establish(BORROWED);
	bufferevent_setcb(bev, say_goodbye, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 1);
	far_send("one");
	far_send("two");
	assert_next("");
	ck_assert_str_eq(far_text(), "<close_notify>");
}
END_TEST

TEST_EACH(the_ssl_may_be_shut_down_after_the_bufferevent_is_freed, FORMS)
{
	establish(_i | BORROWED);
	free_bev();
	settle();
	ck_assert_int_eq(SSL_shutdown(near), 0);
	SSL_free(near);
	settle();
	ck_assert_str_eq(far_text(), "<close_notify>");
	bev = below;
}
END_TEST

TEST_EACH(the_peer_answers_the_programs_close_notify, FORMS)
{
	establish(_i);
	ck_assert_int_eq(SSL_shutdown(near), 0);
	settle();
	ck_assert_str_eq(far_text(), "<close_notify>");
	ck_assert_int_eq(SSL_shutdown(far), 1);
	assert_next("READING|EOF");
}
END_TEST

TEST_OURS(shutting_down_towards_a_peer_that_has_left_raises_no_signal)
{
	establish(0);
	close(peer);
	ck_assert_int_eq(SSL_get_error(near, SSL_shutdown(near)), SSL_ERROR_SYSCALL);
}
END_TEST

TEST_OURS_EACH(with_no_descriptor_the_ssl_is_left_alone, FORMS)
{
	establish(_i | BORROWED);
	SSL_free(near);
	ck_assert_int_eq(bufferevent_replacefd(bev, -1), 0);
	assert_next("");
	free_bev();
	bev = below;
}
END_TEST

/* The first record stops the reading, and the second has come in with it. */
static int
free_with_a_record_unread(int traits)
{
	establish(traits | BORROWED);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	bufferevent_setwatermark(bev, EV_READ, 0, 3);
	far_send("one");
	far_send("two");
	settle();
	ck_assert_str_eq(read_text(bev), "one");
	int fd = bufferevent_getfd(bev);
	free_bev();
	settle();
	return fd;
}

TEST(the_program_can_read_on_from_where_the_bufferevent_stopped)
{
	free_with_a_record_unread(0);
	far_send("six");
	char text[7] = "";
	ck_assert_int_eq(SSL_read(near, text, 3) + SSL_read(near, text + 3, 3), 6);
	ck_assert_str_eq(text, "twosix");
	ck_assert_int_eq(SSL_get_error(near, SSL_read(near, text, 1)), SSL_ERROR_WANT_READ);
	SSL_free(near);
}
END_TEST

TEST(so_can_a_new_bufferevent)
{
	int fd = free_with_a_record_unread(0);
	bev = bufferevent_openssl_socket_new(base, fd, near, BUFFEREVENT_SSL_OPEN,
	                                     BEV_OPT_CLOSE_ON_FREE);
	note_all(bev, "");
	bufferevent_enable(bev, EV_READ);
	assert_next("read:3");
	ck_assert_str_eq(read_text(bev), "two");
}
END_TEST

TEST_OURS(a_copy_of_its_bio_is_refused)
{
	establish(0);
	ck_assert_ptr_null(BIO_dup_chain(SSL_get_rbio(near)));
}
END_TEST

/* OpenSSL then asks for more input after each session ticket, although there is some. */
TEST_OURS_EACH(data_behind_tickets_arrives_without_automatic_retries, 4 * FORMS)
{
	bool has_left = _i & FORMS;
	open_link((_i & FILTER) | CLIENT);
	SSL_clear_mode(near, SSL_MODE_AUTO_RETRY);
	SSL_set_read_ahead(near, _i >= 2 * FORMS);
	bufferevent_openssl_set_allow_dirty_shutdown(bev, 1);
	ck_assert(shake_hands());
	assert_story("CONNECTED");
	far_send("hello");
	if (has_left)
		shutdown(peer, SHUT_WR);
	bufferevent_enable(bev, EV_READ);
	assert_next(!has_left ? "read:5" : _i & FILTER ? "read:5 EOF" : "read:5 READING|EOF");
}
END_TEST

TEST_EACH(plaintext_after_close_notify_stays_in_a_borrowed_socket, 2)
{
	establish(BORROWED | (_i ? OLD : 0));
	int fd = bufferevent_getfd(bev);
	far_send("secret");
	SSL_shutdown(far);
	send_text(peer, "plain");
	assert_next("read:6 READING|EOF");
	free_bev();
	SSL_free(near);

	char text[8] = "";
	ck_assert_int_eq(read(fd, text, sizeof text - 1), 5);
	ck_assert_str_eq(text, "plain");
}
END_TEST

TEST(a_borrowed_socket_delivers_a_long_burst_whole)
{
	establish(BORROWED);
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	far_send_filler(6 * 16384);
	settle();
	far_send_filler(100001);
	SSL_shutdown(far);
	RUN_UNTIL(input_length(bev) == 6 * 16384 + 100001);
	assert_next("READING|EOF");
	free_bev();
	SSL_free(near);
}
END_TEST

static void
leave_on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *unused)
{
	if (change->n_added > 0)
		say_goodbye(bev, NULL);
}

TEST_OURS(a_callback_on_the_input_may_shut_down_and_free_everything)
{
	establish(BORROWED);
	evbuffer_add_cb(bufferevent_get_input(bev), leave_on_input, NULL);
	far_send("quit");
	assert_next("");
	ck_assert_str_eq(far_text(), "<close_notify>");
}
END_TEST

TEST_OURS(its_close_notify_follows_the_records_that_wait)
{
	SKIP_ON_WINDOWS("a way to ask whether a socket blocks");
	establish(0);
	fill_socket(bufferevent_getfd(bev));
	write_text(bev, "first");
	settle();
	ck_assert_int_gt(BIO_wpending(SSL_get_wbio(near)), 5);
	ck_assert_int_eq(BIO_pending(SSL_get_rbio(near)), 0);
	ck_assert_int_eq(SSL_get_error(near, SSL_shutdown(near)), SSL_ERROR_WANT_WRITE);
	discard_received(peer);
	ck_assert_int_eq(SSL_shutdown(near), 0);
	ck_assert_str_eq(far_text(), "first<close_notify>");
	assert_next("");
	ck_assert_uint_eq(output_length(bev), 0);
}
END_TEST

static void
empty_the_input(int writing, int version, int type, const void *bytes, size_t len, SSL *ssl,
                void *unused)
{
	evbuffer_drain(bufferevent_get_input(bev), SIZE_MAX);
}

/* OpenSSL is decrypting into the room behind the input. */
TEST_OURS_EACH(openssls_callbacks_cannot_drain_the_input_during_a_read, FORMS)
{
	establish(_i);
	far_send("one");
	assert_next("read:3");
	SSL_set_msg_callback(near, empty_the_input);
	far_send("two");
	assert_next("read:6");
	SSL_set_msg_callback(near, NULL);
}
END_TEST
