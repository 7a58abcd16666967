/* Echo servers that make their own reads and writes, and wait to be told before each. */
#include <event2/event_struct.h>

#include "harness/client.h"
#include "harness/event_base.h"

enum { CLIENTS = 50, MESSAGE = 200 };

/* One event that is set up anew for each direction, or a write event that comes and goes beside a
 * lasting read event. */
enum style { SWITCHES, TOGGLES };

struct connection {
	struct event event, write_event;
	char message[MESSAGE];
	ssize_t len;
};

static struct event_base *base;
static enum style style;

static void on_ready(evutil_socket_t fd, short what, void *arg);

static void
wait_for(struct event *ev, int fd, short direction, struct connection *connection)
{
	bench_check(event_assign(ev, base, fd, direction | EV_PERSIST, on_ready, connection) == 0);
	bench_check(event_add(ev, NULL) == 0);
}

static void
on_ready(evutil_socket_t fd, short what, void *arg)
{
	struct connection *connection = arg;
	bool reads = what & EV_READ;
	if (!reads)
		bench_check(send(fd, connection->message, connection->len, 0) == connection->len);
	else if ((connection->len = recv(fd, connection->message, MESSAGE, 0)) <= 0)
		return; /* The run is over. */

	if (style == SWITCHES) {
		event_del(&connection->event);
		wait_for(&connection->event, fd, reads ? EV_WRITE : EV_READ, connection);
	} else if (reads) {
		wait_for(&connection->write_event, fd, EV_WRITE, connection);
	} else {
		event_del(&connection->write_event);
	}
}

static void
on_accept(evutil_socket_t listener, short what, void *unused)
{
	struct connection *connection = bench_alloc(1, sizeof *connection);
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
	bench_check(fd >= 0);
	wait_for(&connection->event, fd, EV_READ, connection);
}

static void
serve(const struct bench_workload *workload)
{
	struct bench_bytes message = bench_payload(MESSAGE);
	int listener = bench_start_client(&(struct bench_client){ CLIENTS, message, message });
	style = workload->variant;
	base = bench_new_base(NULL);
	bench_check(
		event_add(bench_new_event(base, listener, EV_READ | EV_PERSIST, on_accept, NULL),
	                  NULL) == 0);
	event_base_dispatch(base);
}

BENCH_WORKLOADS({ "embed/switch-interest", serve, 0, SWITCHES },
                { "embed/toggle-interest", serve, 0, TOGGLES })
