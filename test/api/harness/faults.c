/* That support/faults.h injects what it says, and catches what it says. */
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>

#include "support/faults.h"
#include "support/loop.h"
#include "support/sockets.h"

static const char message[] = "a message of some length";

static void
note_trouble(struct bufferevent *bev, short what, void *failed)
{
	*(bool *)failed = true;
}

static bool
carry_a_message(void)
{
	int fds[2];
	bool failed = false;
	base = event_base_new();
	if (base == NULL)
		return false;
	tcp_pair(fds);
	struct bufferevent *from = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
	struct bufferevent *to = bufferevent_socket_new(base, fds[1], BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(from, NULL, NULL, note_trouble, &failed);
	bufferevent_setcb(to, NULL, NULL, note_trouble, &failed);
	struct evbuffer *input = bufferevent_get_input(to);
	if (bufferevent_enable(to, EV_READ) < 0 || bufferevent_write(from, message, sizeof message))
		failed = true;
	RUN_UNTIL(failed || evbuffer_get_length(input) == sizeof message);
	if (!failed)
		ck_assert_mem_eq(evbuffer_pullup(input, -1), message, sizeof message);
	bufferevent_free(from);
	bufferevent_free(to);
	base_tear_down();
	return !failed;
}

TEST_OURS(a_message_arrives_or_the_stream_reports_failure)
{
	fail_each_system_call(carry_a_message);
}

static ssize_t
write_once(int fd)
{
	struct evbuffer *buffer = evbuffer_new();
	evbuffer_add(buffer, "12345678", 8);
	ssize_t sent = evbuffer_write(buffer, fd);
	int error = errno;
	evbuffer_free(buffer);
	errno = error;
	return sent;
}

static bool
note_what_a_write_does(void)
{
	int fds[2];
	char got[16];
	socket_pair(fds);
	send_text(fds[0], "own");
	ssize_t sent = write_once(fds[0]);
	ck_assert_int_eq(sent < 0 ? errno : 0, failed_system_call_error());
	ssize_t arrived = read(fds[1], got, sizeof got);
	note("%zd/%zd%s", sent, arrived, read(fds[1], got, 1) == 0 ? "/ended" : "");
	close(fds[0]);
	close(fds[1]);
	return true;
}

TEST(only_the_library_gets_each_fault_of_a_call)
{
	fail_each_system_call(note_what_a_write_does);
	ck_assert_str_eq(story(), "8/11 -1/3 -1/3 4/7 -1/3 -1/3/ended 8/11");
}

static enum { GIVES_UP, LEAKS_A_DESCRIPTOR, LEAKS_A_BLOCK, FLAWS } flaw;

static bool
flawed_scene(void)
{
	int fds[2];
	socket_pair(fds);
	bool sent = write_once(fds[0]) > 0;
	close(fds[0]);
	if (sent || flaw != LEAKS_A_DESCRIPTOR)
		close(fds[1]);
	if (!sent && flaw == LEAKS_A_BLOCK)
		evbuffer_new();
	return sent || flaw != GIVES_UP;
}

static void
play_flawed_scene(void)
{
	fail_each_system_call(flawed_scene);
}

static const int flaws_in_sight =
#ifdef EVENT__DISABLE_MM_REPLACEMENT
	LEAKS_A_BLOCK;
#else
	FLAWS;
#endif

TEST_EACH(a_flawed_scene_fails, flaws_in_sight)
{
	flaw = _i;
	explain_failure(NULL); /* So that the child shares this explanation. */
	ck_assert_int_ne(status_of_child(play_flawed_scene), 0);
	explain_failure(NULL);
}
