/* The request and reply client. */
#include "client.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_HEAD = 64 * 1024 };

struct driver {
	struct bench_client plan;
	uint16_t port;
	struct bench_connection *connections;
	char *inbox;
	size_t inbox_size;
};

struct bench_bytes
bench_payload(size_t len)
{
	char *data = bench_alloc(len + 1, 1);
	unsigned seed = 1;
	for (size_t i = 0; i < len; i++)
		data[i] = (char)('a' + rand_r(&seed) % 26);
	return (struct bench_bytes){ data, len };
}

static ssize_t
send_plain(struct bench_connection *connection, const void *data, size_t len)
{
	return send(connection->fd, data, len, 0);
}

static ssize_t
receive_plain(struct bench_connection *connection, void *data, size_t len)
{
	return recv(connection->fd, data, len, 0);
}

static void
open_connection(struct driver *driver, struct bench_connection *connection)
{
	*connection = (struct bench_connection){ .fd = bench_connect(SOCK_STREAM, driver->port) };
	if (driver->plan.transport.open != NULL)
		driver->plan.transport.open(connection);
}

static void
close_connection(struct driver *driver, struct bench_connection *connection)
{
	if (driver->plan.transport.close != NULL)
		driver->plan.transport.close(connection);
	close(connection->fd);
}

static void
send_request(struct driver *driver, struct bench_connection *connection)
{
	struct bench_bytes rest = driver->plan.request;
	while (rest.len > 0) {
		ssize_t sent = driver->plan.transport.send(connection, rest.data, rest.len);
		bench_check(sent > 0);
		rest = (struct bench_bytes){ rest.data + sent, rest.len - (size_t)sent };
	}
}

static void
receive_reply(struct driver *driver, struct bench_connection *connection)
{
	const struct bench_client *plan = &driver->plan;
	size_t whole = plan->reply_length == NULL ? plan->reply.len : 0;
	size_t have = 0;
	while (whole == 0 || have < whole) {
		ssize_t received = plan->transport.receive(connection, driver->inbox + have,
		                                           driver->inbox_size - have);
		bench_check(received > 0);
		have += (size_t)received;
		if (whole == 0 && plan->reply_length != NULL)
			whole = plan->reply_length((struct bench_bytes){ driver->inbox, have });
	}
	bench_check(have == whole && have >= plan->reply.len);
	const char *ending = driver->inbox + have - plan->reply.len;
	bench_check(memcmp(ending, plan->reply.data, plan->reply.len) == 0);
}

static long
run_round(void *arg)
{
	struct driver *driver = arg;
	for (long i = 0; i < driver->plan.connections; i++) {
		if (driver->plan.reconnect)
			open_connection(driver, &driver->connections[i]);
		send_request(driver, &driver->connections[i]);
	}
	for (long i = 0; i < driver->plan.connections; i++) {
		receive_reply(driver, &driver->connections[i]);
		if (driver->plan.reconnect)
			close_connection(driver, &driver->connections[i]);
	}
	return driver->plan.connections;
}

static void
measure_idle_memory(struct driver *driver)
{
	long count = driver->plan.connections;
	bench_check(count > 1);
	for (long i = 0; i < count; i++) {
		open_connection(driver, &driver->connections[i]);
		send_request(driver, &driver->connections[i]);
		receive_reply(driver, &driver->connections[i]);
		if (i == 0) /* The server has now paid what it pays only once. */
			bench_memory_begin();
	}
	bench_memory_end(count - 1);
}

static void
drive(uint16_t port, const void *arg)
{
	static struct driver driver;
	driver = (struct driver){ .plan = *(const struct bench_client *)arg, .port = port };
	struct bench_client *plan = &driver.plan;
	if (plan->other_cpu)
		bench_use_other_cpu();
	if (plan->transport.send == NULL)
		plan->transport.send = send_plain;
	if (plan->transport.receive == NULL)
		plan->transport.receive = receive_plain;
	driver.connections = bench_alloc((size_t)plan->connections, sizeof(*driver.connections));
	driver.inbox_size = plan->reply.len + (plan->reply_length != NULL ? MAX_HEAD : 0);
	driver.inbox = bench_alloc(driver.inbox_size, 1);

	if (plan->idle_memory) {
		measure_idle_memory(&driver);
		return;
	}
	for (long i = 0; i < plan->connections && !plan->reconnect; i++)
		open_connection(&driver, &driver.connections[i]);
	bench_measure(run_round, &driver);
}

void
bench_start_client_on(int listener, const struct bench_client *client)
{
	bench_check(client->connections > 0 && client->reply.len > 0);
	bench_need_fds(2 * client->connections); /* Enough for a proxy too. */
	bench_fork_client(listener, drive, client);
}

int
bench_start_client(const struct bench_client *client)
{
	int listener = bench_listen(SOCK_STREAM);
	bench_start_client_on(listener, client);
	return listener;
}
