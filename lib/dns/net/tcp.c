#include "dns/net/tcp.h"

#include "wire/dns_message.h"

enum { PREFIX = 2, READ_SIZE = 16 * 1024 };

static void
free_buffers(struct et_dns_tcp *tcp)
{
	if (tcp->input != NULL)
		evbuffer_free(tcp->input);
	if (tcp->output != NULL)
		evbuffer_free(tcp->output);
	tcp->input = tcp->output = NULL;
}

bool
et_dns_tcp_open(struct et_dns_tcp *tcp, struct event_base *base, et_socket_t fd,
                event_callback_fn ready, void *arg)
{
	tcp->input = evbuffer_new();
	tcp->output = evbuffer_new();
	if (tcp->input == NULL || tcp->output == NULL) {
		free_buffers(tcp);
		et_socket_close(fd);
		return false;
	}
	et_dns_socket_init(&tcp->socket, base, fd, ready, arg);
	return true;
}

bool
et_dns_tcp_is_open(const struct et_dns_tcp *tcp)
{
	return tcp->input != NULL;
}

void
et_dns_tcp_close(struct et_dns_tcp *tcp)
{
	if (!et_dns_tcp_is_open(tcp))
		return;
	et_socket_close(et_dns_socket_detach(&tcp->socket));
	free_buffers(tcp);
}

bool
et_dns_tcp_flush(struct et_dns_tcp *tcp)
{
	struct evbuffer_iovec front;
	ssize_t sent = 0;
	while (sent >= 0 && evbuffer_get_length(tcp->output) > 0) {
		evbuffer_peek(tcp->output, 1, NULL, &front, 1);
		sent = et_socket_send(tcp->socket.fd, front.iov_base, front.iov_len);
		if (sent > 0)
			evbuffer_drain(tcp->output, (size_t)sent);
	}
	return sent >= 0 ||
	       (et_dns_would_block(sent) && event_add(&tcp->socket.writable, NULL) == 0);
}

bool
et_dns_tcp_send(struct et_dns_tcp *tcp, const uint8_t *message, size_t len)
{
	bool was_idle = evbuffer_get_length(tcp->output) == 0;
	uint8_t prefix[PREFIX];
	et_dns_put16(prefix, len);
	if (evbuffer_expand(tcp->output, PREFIX + len) < 0)
		return false;
	evbuffer_add(tcp->output, prefix, PREFIX);
	evbuffer_add(tcp->output, message, len);
	/* Some systems fail a send while the socket connects, so the next try waits for a poll. */
	if (was_idle && !et_dns_tcp_flush(tcp) && event_add(&tcp->socket.writable, NULL) != 0)
		event_active(&tcp->socket.writable, EV_WRITE, 1);
	return true;
}

/* Not evbuffer_read, since Tor's sandbox does not allow readv. */
bool
et_dns_tcp_receive(struct et_dns_tcp *tcp)
{
	struct evbuffer_iovec room;
	if (evbuffer_reserve_space(tcp->input, READ_SIZE, &room, 1) < 1)
		return false;
	ssize_t got = et_socket_receive(tcp->socket.fd, room.iov_base, READ_SIZE);
	if (got <= 0)
		return et_dns_would_block(got);
	room.iov_len = (size_t)got;
	return evbuffer_commit_space(tcp->input, &room, 1) == 0;
}

enum et_parse
et_dns_tcp_peek(struct et_dns_tcp *tcp, const uint8_t **message, size_t *len)
{
	uint8_t prefix[PREFIX];
	if (evbuffer_copyout(tcp->input, prefix, PREFIX) < PREFIX)
		return ET_NEED_MORE;
	*len = et_dns_get16(prefix);
	if (evbuffer_get_length(tcp->input) < PREFIX + *len)
		return ET_NEED_MORE;
	const uint8_t *whole = evbuffer_pullup(tcp->input, (ev_ssize_t)(PREFIX + *len));
	if (whole == NULL)
		return ET_TOO_LONG;
	*message = whole + PREFIX;
	return ET_DONE;
}

void
et_dns_tcp_consume(struct et_dns_tcp *tcp, size_t len)
{
	evbuffer_drain(tcp->input, PREFIX + len);
}
