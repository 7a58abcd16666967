/* A connection as one would write it on a bare loop: it sends straight from where it has read, and
 * keeps a copy only of what the socket refuses. */
#ifndef BENCH_STREAM_BY_HAND_H
#define BENCH_STREAM_BY_HAND_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "workloads.h"

enum need { NEED_INPUT, NEED_ROOM, NEED_CLOSING };

struct connection {
	int fd;
	enum need need;
	struct bench_bytes unsent;
	char *copy;
};

static inline struct connection
new_connection(int fd)
{
	return (struct connection){ .fd = fd, .need = to_send.len ? NEED_ROOM : NEED_INPUT };
}

static inline void
close_connection(struct connection *connection)
{
	close(connection->fd);
	free(connection->copy);
}

static inline enum need
send_unsent(struct connection *connection)
{
	struct bench_bytes *unsent = &connection->unsent;
	ssize_t sent = send(connection->fd, unsent->data, unsent->len, MSG_NOSIGNAL);
	if (sent < 0)
		return errno == EAGAIN ? NEED_ROOM : NEED_CLOSING;
	*unsent = (struct bench_bytes){ unsent->data + sent, unsent->len - sent };
	if (unsent->len > 0)
		return NEED_ROOM;
	return closes_after_echo ? NEED_CLOSING : NEED_INPUT;
}

/* The kernel reports room only once a third of the buffer is free, so this fills it unasked. */
static inline enum need
send_until_full(struct connection *connection)
{
	enum need need;
	do {
		if (connection->unsent.len == 0)
			connection->unsent = to_send;
		need = send_unsent(connection);
	} while (need == NEED_INPUT);
	return need;
}

static inline enum need
echo(struct connection *connection)
{
	static char inbox[LARGEST_READ];
	ssize_t received = recv(connection->fd, inbox, sizeof inbox, 0);
	if (received <= 0)
		return received < 0 && errno == EAGAIN ? NEED_INPUT : NEED_CLOSING;

	struct bench_bytes *unsent = &connection->unsent;
	*unsent = (struct bench_bytes){ inbox, received };
	enum need need = send_unsent(connection);
	if (need == NEED_ROOM) {
		free(connection->copy);
		connection->copy = malloc(unsent->len);
		bench_check(connection->copy != NULL);
		unsent->data = memcpy(connection->copy, unsent->data, unsent->len);
	}
	return need;
}

/* Call when what it needs has come. True if its need has changed. */
static inline bool
advance(struct connection *connection)
{
	enum need before = connection->need;
	if (to_send.len > 0)
		connection->need = send_until_full(connection);
	else
		connection->need = before == NEED_ROOM ? send_unsent(connection) : echo(connection);
	return connection->need != before;
}

#endif
