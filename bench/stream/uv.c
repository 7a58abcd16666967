/* The stream servers on libuv's streams. An echo is tried at once, and copied only if cut short. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <uv.h>

#include "workloads.h"

static void send_later(uv_stream_t *stream, struct bench_bytes bytes, bool copy);

static void
on_closed(uv_handle_t *handle)
{
	free(handle);
}

static void
on_written(uv_write_t *request, int status)
{
	uv_stream_t *stream = request->handle;
	free(request);
	if (status == 0 && to_send.len > 0)
		send_later(stream, to_send, false);
}

static void
send_later(uv_stream_t *stream, struct bench_bytes bytes, bool copy)
{
	uv_write_t *request = malloc(sizeof *request + (copy ? bytes.len : 0));
	bench_check(request != NULL);
	char *data = copy ? memcpy(request + 1, bytes.data, bytes.len) : (char *)bytes.data;
	uv_buf_t buf = uv_buf_init(data, bytes.len);
	bench_check(uv_write(request, stream, &buf, 1, on_written) == 0);
}

static void
lend_inbox(uv_handle_t *handle, size_t suggested, uv_buf_t *buf)
{
	static char inbox[LARGEST_READ];
	*buf = uv_buf_init(inbox, sizeof inbox);
}

static void
on_read(uv_stream_t *stream, ssize_t received, const uv_buf_t *inbox)
{
	if (received < 0)
		uv_close((uv_handle_t *)stream, on_closed);
	if (received <= 0)
		return;
	uv_buf_t buf = uv_buf_init(inbox->base, received);
	int sent = uv_try_write(stream, &buf, 1);
	sent = sent < 0 ? 0 : sent;
	if (sent < received)
		send_later(stream, (struct bench_bytes){ buf.base + sent, received - sent }, true);
	else if (closes_after_echo)
		uv_close((uv_handle_t *)stream, on_closed);
}

static void
on_connection(uv_stream_t *listener, int status)
{
	uv_tcp_t *tcp = malloc(sizeof *tcp);
	uv_stream_t *stream = (uv_stream_t *)tcp;
	bench_check(status == 0 && tcp != NULL && uv_tcp_init(listener->loop, tcp) == 0);
	bench_check(uv_accept(listener, stream) == 0);
	if (to_send.len > 0)
		send_later(stream, to_send, false);
	else
		bench_check(uv_read_start(stream, lend_inbox, on_read) == 0);
}

static void
serve(const struct bench_workload *workload)
{
	uv_tcp_t listener;
	int fd = start_client(workload);
	signal(SIGPIPE, SIG_IGN);
	bench_check(uv_tcp_init(uv_default_loop(), &listener) == 0);
	bench_check(uv_tcp_open(&listener, fd) == 0);
	bench_check(uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_connection) == 0);
	uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

BENCH_WORKLOADS(STREAM_WORKLOADS(serve))
