/* Buffers of many extents, and many connections that each hold the tail of a burst. */
#include "harness/client.h"
#include "job.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RECORD = 1000, TAIL = 10, BURST = 200 * RECORD + TAIL };

static const char line[] = "2026-01-01T00:00:00Z GET /api/v1/item/42 200 1532 0.004\n";

static void
search_and_read_lines(struct job *job, struct evbuffer *buf)
{
	bench_check(evbuffer_search(buf, "POST", strlen("POST"), NULL).pos == -1);
	size_t len;
	for (char *text; (text = evbuffer_readln(buf, &len, EVBUFFER_EOL_LF)) != NULL; free(text))
		job->done += len == strlen(line) - 1;
	evbuffer_free(buf);
}

static void
move_lines_in(struct job *job)
{
	struct evbuffer *buf = evbuffer_new(), *piece = evbuffer_new();
	for (long i = 0; i < job->size; i++)
		bench_check(evbuffer_add(piece, line, strlen(line)) == 0 &&
		            evbuffer_add_buffer(buf, piece) == 0);
	evbuffer_free(piece);
	search_and_read_lines(job, buf);
}

static void
refer_to_lines(struct job *job)
{
	struct evbuffer *buf = evbuffer_new();
	for (long i = 0; i < job->size; i++)
		bench_check(evbuffer_add_reference(buf, line, strlen(line), NULL, NULL) == 0);
	search_and_read_lines(job, buf);
}

static void
chains(const struct bench_workload *workload)
{
	measure_job(workload, move_lines_in, NULL);
}

static void
references(const struct bench_workload *workload)
{
	measure_job(workload, refer_to_lines, NULL);
}

struct bursts {
	struct bench_bytes burst;
	bufferevent_data_cb on_read;
	size_t taken;
	struct connection {
		int fds[2];
		struct bufferevent *bev;
	} * connections;
};

static void
take_whole_records(struct bufferevent *bev, void *arg)
{
	struct bursts *bursts = arg;
	char record[RECORD];
	while (evbuffer_get_length(bufferevent_get_input(bev)) >= RECORD)
		bursts->taken += bufferevent_read(bev, record, RECORD);
}

/* The bytes that this leaves have to keep their address. */
static void
parse_records_in_place(struct bufferevent *bev, void *arg)
{
	struct bursts *bursts = arg;
	struct evbuffer *input = bufferevent_get_input(bev);
	for (; evbuffer_pullup(input, RECORD) != NULL; bursts->taken += RECORD)
		evbuffer_drain(input, RECORD);
}

static void
send_burst(struct job *job, int fd)
{
	struct bursts *bursts = job->fixture;
	size_t sent = 0;
	for (bursts->taken = 0; bursts->taken < BURST - TAIL;) {
		ssize_t count =
			sent < BURST ? write(fd, bursts->burst.data + sent, BURST - sent) : 0;
		sent += count > 0 ? count : 0;
		bench_check(event_base_loop(job->base, EVLOOP_ONCE) == 0);
	}
}

static void
hold_tails(struct job *job)
{
	struct bursts *bursts = job->fixture;
	struct connection *first = bursts->connections, *end = first + job->size;
	for (struct connection *each = first; each < end; each++) {
		bench_check(each->bev = bufferevent_socket_new(job->base, each->fds[0], 0));
		bufferevent_setcb(each->bev, bursts->on_read, NULL, NULL, bursts);
		bench_check(bufferevent_enable(each->bev, EV_READ) == 0);
		send_burst(job, each->fds[1]);
	}
	for (struct connection *each = first; each < end; each++) {
		char tail[RECORD];
		job->done += bufferevent_read(each->bev, tail, sizeof tail) == TAIL &&
		             memcmp(tail, bursts->burst.data + BURST - TAIL, TAIL) == 0;
		bufferevent_free(each->bev);
	}
}

static void
measure_tails(const struct bench_workload *workload, bufferevent_data_cb on_read)
{
	struct bursts bursts = {
		.burst = bench_payload(BURST),
		.on_read = on_read,
		.connections = bench_alloc(workload->size, sizeof(struct connection)),
	};
	bench_need_fds(2 * workload->size);
	for (long i = 0; i < workload->size; i++)
		bench_check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0,
		                       bursts.connections[i].fds) == 0);
	measure_job(workload, hold_tails, &bursts);
}

static void
tails(const struct bench_workload *workload)
{
	measure_tails(workload, take_whole_records);
}

static void
tails_in_place(const struct bench_workload *workload)
{
	measure_tails(workload, parse_records_in_place);
}

BENCH_WORKLOADS(JOB("chains", chains, 10000, 100000), JOB("references", references, 10000, 100000),
                JOB("tails", tails, 200, 2000), JOB("tails-in-place", tails_in_place, 200, 2000))
