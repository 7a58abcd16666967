/* A server that writes one message to all its clients whenever any of them sends a byte. */
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>

#include "harness/client.h"
#include "harness/event_base.h"

enum { CLIENTS = 500, LONGEST = 40000 };

/* A workload's variant. Its size is the message's. */
enum { TIMED, WEIGHED };

static struct bench_bytes message;
static struct bufferevent *members[CLIENTS];
static int member_count;

static void
broadcast(struct bufferevent *bev, void *unused)
{
	evbuffer_drain(bufferevent_get_input(bev), 1);
	for (int i = 0; i < member_count; i++)
		bench_check(bufferevent_write(members[i], message.data, message.len) == 0);
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
          void *base)
{
	struct bufferevent *bev = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
	bench_check(bev != NULL && member_count < CLIENTS);
	members[member_count++] = bev;
	bufferevent_setcb(bev, broadcast, NULL, NULL, NULL);
	bench_check(bufferevent_enable(bev, EV_READ) == 0);
}

/* The last client asks, since by the time that it is heard all have been accepted. */
static long
hear_one_message(void *arg)
{
	static char inbox[LONGEST];
	const int *fds = arg;
	bench_check(send(fds[CLIENTS - 1], "", 1, 0) == 1);
	for (int i = 0; i < CLIENTS; i++) {
		bench_check(recv(fds[i], inbox, message.len, MSG_WAITALL) == (ssize_t)message.len);
		bench_check(memcmp(inbox, message.data, message.len) == 0);
	}
	return CLIENTS;
}

static void
drive(uint16_t port, const void *arg)
{
	const struct bench_workload *workload = arg;
	int fds[CLIENTS];
	for (int i = 0; i < CLIENTS; i++)
		fds[i] = bench_connect(SOCK_STREAM, port);
	if (workload->variant == TIMED) {
		bench_measure(hear_one_message, fds);
		return;
	}
	bench_await_idle_server(50);
	bench_memory_begin();
	for (int i = 0; i < 10; i++)
		hear_one_message(fds);
	bench_await_idle_server(1500);
	bench_memory_end(1);
}

static void
serve(const struct bench_workload *workload)
{
	bench_need_fds(CLIENTS);
	message = bench_payload((size_t)workload->size);
	int listening = bench_listen(SOCK_STREAM);
	bench_fork_client(listening, drive, workload);

	struct event_base *base = bench_new_base(NULL);
	bench_check(evconnlistener_new(base, on_accept, base, 0, 0, listening) != NULL);
	event_base_dispatch(base);
}

BENCH_WORKLOADS({ "relay/broadcast-100", serve, 100, TIMED },
                { "relay/broadcast-5k", serve, 5000, TIMED },
                { "relay/broadcast-16k", serve, 16000, TIMED },
                { "relay/broadcast-40k", serve, LONGEST, TIMED },
                { "relay/burst-memory", serve, LONGEST, WEIGHED })
