#include "rig.h"

#include <fcntl.h>
#include <stdio.h>

struct bufferevent *bev;
int peer = -1;
int event_errno;

static const char filler[1 << 20];

void
rig_set_up(void)
{
	base_set_up_with_fake_time();
}

void
rig_set_up_socket(void)
{
	rig_set_up();
	open_socket(BEV_OPT_CLOSE_ON_FREE);
}

void
rig_tear_down(void)
{
	free_bev();
	base_tear_down();
}

void
free_bev(void)
{
	if (bev != NULL)
		bufferevent_free(bev);
	bev = NULL;
}

void
open_on(int fd, int options)
{
	free_bev();
	bev = bufferevent_socket_new(base, fd, options);
	ck_assert_ptr_nonnull(bev);
	note_all(bev, "");
}

void
open_socket(int options)
{
	int fds[2];
	socket_pair(fds);
	open_on(fds[0], options);
	peer = fds[1];
}

void
note_read(struct bufferevent *stream, void *label)
{
	note("%sread:%zu", (char *)label, input_length(stream));
}

void
note_and_drain(struct bufferevent *stream, void *label)
{
	note_read(stream, label);
	evbuffer_drain(bufferevent_get_input(stream), SIZE_MAX);
}

void
note_write(struct bufferevent *stream, void *label)
{
	note("%swrote:%zu", (char *)label, output_length(stream));
}

void
note_event(struct bufferevent *stream, short what, void *label)
{
	static const char *const names[] = { "READING", "WRITING", "4",       "8",
		                             "EOF",     "ERROR",   "TIMEOUT", "CONNECTED" };
	event_errno = socket_errno();
	char text[80] = "";
	for (int bit = 0, len = 0; bit < COUNT(names); bit++) {
		if (what & 1 << bit)
			len += snprintf(text + len, sizeof text - len, "%s%s", len ? "|" : "",
			                names[bit]);
	}
	note("%s%s", (char *)label, text);
}

void
note_all(struct bufferevent *stream, const char *label)
{
	bufferevent_setcb(stream, note_read, note_write, note_event, (void *)label);
}

void
note_closed(struct bufferevent *stream, int error, void *unused)
{
	note("closed%s%s", error ? ":" : "", error ? error_name(error) : "");
}

void
start_closing(enum eventail_close_mode mode, const struct timeval *timeout)
{
	ck_assert_int_eq(eventail_bufferevent_close(bev, mode, timeout, note_closed, NULL), 0);
}

void
settle(void)
{
	ck_assert_int_ge(event_base_loop(base, EVLOOP_NONBLOCK), 0);
}

bool
loop_is_empty(void)
{
	return event_base_loop(base, EVLOOP_NONBLOCK) == 1;
}

size_t
input_length(struct bufferevent *stream)
{
	return evbuffer_get_length(bufferevent_get_input(stream));
}

size_t
output_length(struct bufferevent *stream)
{
	return evbuffer_get_length(bufferevent_get_output(stream));
}

void
write_text(struct bufferevent *stream, const char *text)
{
	ck_assert_int_eq(bufferevent_write(stream, text, strlen(text)), 0);
}

void
write_filler(struct bufferevent *stream, size_t len)
{
	ck_assert_uint_le(len, sizeof filler);
	ck_assert_int_eq(bufferevent_write(stream, filler, len), 0);
}

void
write_file(struct bufferevent *stream, const char *text)
{
	FILE *file = tmpfile();
	fputs(text, file);
	fflush(file);
	ck_assert_int_eq(evbuffer_add_file(stream->output, dup(fileno(file)), 0, strlen(text)), 0);
	fclose(file);
}

void
send_filler(int fd, size_t len)
{
	ck_assert_uint_le(len, sizeof filler);
	ssize_t sent = write(fd, filler, len);
	ck_assert_int_eq(sent, len);
}

const char *
read_text(struct bufferevent *stream)
{
	static char text[256];
	text[bufferevent_read(stream, text, sizeof text - 1)] = '\0';
	return text;
}

const char *
received_text(int fd)
{
	static char text[256];
	ssize_t len = read(fd, text, sizeof text - 1);
	text[len > 0 ? len : 0] = '\0';
	return text;
}

size_t
discard_received(int fd)
{
	static char sink[1 << 16];
	size_t total = 0;
	for (ssize_t len; (len = read(fd, sink, sizeof sink)) > 0;)
		total += len;
	return total;
}

bool
is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

void
stop_listening(int fd)
{
	if (!ON_WINDOWS) {
		ck_assert_int_eq(shutdown(fd, SHUT_RDWR), 0);
		return;
	}
	/* There only a close ends it, so another socket takes over the port. */
	struct sockaddr_in address;
	socklen_t len = sizeof address;
	ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &len), 0);
	close(fd);
	ck_assert_int_eq(bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, len),
	                 0);
}

void
stop_answering(int fd, const struct sockaddr_in *address)
{
	ck_assert_int_eq(listen(fd, 0), 0);
	connect_to(address);
}

const char *
error_name(int error)
{
#define NAMED(code)                                                                                \
	{                                                                                          \
		code, #code                                                                        \
	}
	static const struct {
		int code;
		const char *name;
	} names[] = { NAMED(EBADF),      NAMED(ECANCELED), NAMED(ECONNABORTED), NAMED(ECONNREFUSED),
		      NAMED(ECONNRESET), NAMED(EINVAL),    NAMED(EIO),          NAMED(ENOMEM),
		      NAMED(ENOTCONN),   NAMED(ENOTSOCK),  NAMED(EPIPE),        NAMED(EPROTO),
		      NAMED(ETIMEDOUT) };
	for (int i = 0; i < COUNT(names); i++) {
		if (names[i].code == error)
			return names[i].name;
	}
	return strerror(error);
}
