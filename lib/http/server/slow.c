/* Slow clients, which are closed only when descriptors have run out.
 *
 * While an upload or a reply waits on its peer, its progress is counted in a window, which starts
 * again whenever the rate in it reaches 1 KiB/s. One whose window is 10 s old is slow.
 *
 * An upload's window is kept as its bytes come. A reply's opens only when the server is first
 * short, because it costs system calls: a reply moves when the peer takes bytes from the kernel's
 * queue, which can be long before the kernel takes more from us. */
#include "http/server/server.h"

#include <event2/buffer.h>

#include "http/bufferevent.h"
#include "http/output.h"
#include "stream/unsent.h"
#include "sys/clock.h"

enum { SLOW_AFTER_MS = 10000, LEAST_BYTES_PER_S = 1024, SAMPLE_MS = 250 };

static int64_t
now_ms(void)
{
	return et_clock_ns(ET_CLOCK_COARSE) / ET_NS_PER_MS;
}

void
et_http_forget_progress(struct evhttp_connection *conn)
{
	struct et_http_progress *progress = &et_server_side(conn)->progress;
	if (progress->kind == ET_PROGRESS_OF_REPLY)
		evbuffer_remove_cb_entry(progress->output, progress->watch);
	progress->kind = ET_PROGRESS_NONE;
}

static void
start_window(struct et_http_progress *progress, int64_t now)
{
	progress->since_ms = now;
	progress->at_start = progress->moved;
}

/* In bytes a second. */
static double
rate_of(const struct et_http_progress *progress, int64_t now)
{
	return (double)(progress->moved - progress->at_start) * 1000 /
	       (double)ET_MAX(now - progress->since_ms, 1);
}

static void
note_moved(struct et_http_progress *progress, int64_t moved, int64_t now)
{
	progress->moved = moved;
	if (rate_of(progress, now) >= LEAST_BYTES_PER_S)
		start_window(progress, now);
}

void
et_http_note_upload(struct evhttp_connection *conn)
{
	struct et_http_progress *progress = &et_server_side(conn)->progress;
	int64_t moved = (int64_t)conn->reader.body_length;
	if (progress->kind == ET_PROGRESS_OF_UPLOAD) {
		note_moved(progress, moved, now_ms());
	} else if (progress->kind == ET_PROGRESS_NONE && !conn->paused) {
		*progress =
			(struct et_http_progress){ .kind = ET_PROGRESS_OF_UPLOAD, .moved = moved };
		start_window(progress, now_ms());
	}
}

static void
count_written(struct evbuffer *output, const struct evbuffer_cb_info *change, void *progress)
{
	((struct et_http_progress *)progress)->written += (int64_t)change->n_deleted;
}

static int64_t
held_by_kernel(const struct evhttp_connection *conn)
{
	return (int64_t)et_stream_unsent_in_kernel(conn->bev);
}

static void
sample_reply(struct evhttp_connection *conn, int64_t now)
{
	struct et_http_progress *progress = &et_server_side(conn)->progress;
	if (progress->kind == ET_PROGRESS_OF_REPLY) {
		if (now - progress->sampled_ms < SAMPLE_MS)
			return;
		note_moved(progress, progress->written - held_by_kernel(conn), now);
	} else {
		struct evbuffer *output = et_http_bottom_of(conn->bev)->output;
		struct evbuffer_cb_entry *watch = evbuffer_add_cb(output, count_written, progress);
		*progress = (struct et_http_progress){ .kind = watch ? ET_PROGRESS_OF_REPLY
			                                             : ET_PROGRESS_NONE,
			                               .moved = -held_by_kernel(conn),
			                               .output = output,
			                               .watch = watch };
		start_window(progress, now);
	}
	progress->sampled_ms = now;
}

/* What the connection is waiting on its peer for. All else is the program's to end. */
static enum et_progress_kind
awaited(const struct evhttp_connection *conn)
{
	enum et_exchange_state state = et_exchange_state(conn);
	if (et_http_was_taken_over(conn) || state == ET_EXCHANGE_HELD || conn->paused)
		return ET_PROGRESS_NONE;
	if (et_http_has_unsent(conn))
		return conn->bev->enabled & EV_WRITE ? ET_PROGRESS_OF_REPLY : ET_PROGRESS_NONE;
	bool is_uploading = state == ET_EXCHANGE_RECEIVING &&
	                    !et_http_is_reading_head(&conn->reader) && conn->bev->enabled & EV_READ;
	return is_uploading ? ET_PROGRESS_OF_UPLOAD : ET_PROGRESS_NONE;
}

/* Its rate if it is slow, or else LEAST_BYTES_PER_S. */
static double
judge(struct evhttp_connection *conn, int64_t now)
{
	const struct et_http_progress *progress = &et_server_side(conn)->progress;
	enum et_progress_kind kind = awaited(conn);
	if (kind != progress->kind)
		et_http_forget_progress(conn);
	if (kind == ET_PROGRESS_OF_UPLOAD)
		et_http_note_upload(conn);
	else if (kind == ET_PROGRESS_OF_REPLY)
		sample_reply(conn, now);
	bool is_slow =
		progress->kind != ET_PROGRESS_NONE && now - progress->since_ms >= SLOW_AFTER_MS;
	return is_slow ? rate_of(progress, now) : LEAST_BYTES_PER_S;
}

void
et_http_close_slowest(struct evhttp *http)
{
	int64_t now = now_ms();
	double lowest = LEAST_BYTES_PER_S;
	struct evhttp_connection *slowest = NULL;
	struct et_http_server_connection *side;
	TAILQ_FOREACH(side, &http->connections, link) {
		et_http_enter(&side->shared);
		double rate = judge(&side->shared, now);
		et_http_leave(&side->shared);
		if (rate < lowest) {
			lowest = rate;
			slowest = &side->shared;
		}
	}
	if (slowest == NULL)
		return;
	et_http_enter(slowest);
	et_exchange_drop(slowest, EVREQ_HTTP_TIMEOUT);
	et_http_leave(slowest);
}
