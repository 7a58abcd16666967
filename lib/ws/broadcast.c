/* One message for many sessions. It is framed once, and each output refers to that block. */
#include "ws/session.h"

#include <stdatomic.h>

#include "sys/alloc.h"
#include "sys/error.h"
#include "sys/text.h"

/* A shorter message is copied faster than it is referred to. */
enum { SHORTEST_SHARED = 512 };

/* Sessions on several threads may let go of it. */
struct shared_frame {
	atomic_size_t holders;
	size_t len;
	uint8_t bytes[];
};

static struct shared_frame *
new_frame(enum et_ws_opcode opcode, struct et_span payload)
{
	const size_t overhead = sizeof(struct shared_frame) + ET_WS_LONGEST_HEAD;
	struct shared_frame *frame =
		payload.len <= EV_SSIZE_MAX - overhead ? et_malloc(overhead + payload.len) : NULL;
	if (frame == NULL)
		return NULL;
	atomic_init(&frame->holders, 1);
	size_t head_len = et_ws_format_head(opcode, payload.len, NULL, frame->bytes);
	et_write_bytes(frame->bytes + head_len, payload.data, payload.len);
	frame->len = head_len + payload.len;
	return frame;
}

static void
release_frame(const void *bytes, size_t len, void *arg)
{
	struct shared_frame *frame = arg;
	if (atomic_fetch_sub_explicit(&frame->holders, 1, memory_order_acq_rel) == 1)
		et_free(frame);
}

/* A client's frames are masked, and a filter or a pair's partner may change bytes in place. */
static bool
may_share(const struct evws_connection *ws)
{
	return ws->state == ET_WS_OPEN && ws->client == NULL && ws->reader.may_lend;
}

static void
send_shared(struct evws_connection *ws, struct shared_frame *frame)
{
	atomic_fetch_add_explicit(&frame->holders, 1, memory_order_relaxed);
	if (evbuffer_add_reference(ws->http.bev->output, frame->bytes, frame->len, release_frame,
	                           frame) == 0) {
		ws->queued += (int64_t)frame->len;
		return;
	}
	atomic_fetch_sub_explicit(&frame->holders, 1,
	                          memory_order_relaxed); /* The caller has one. */
	et_ws_fail(ws, ET_WS_INTERNAL_ERROR);
}

ev_ssize_t
eventail_ws_broadcast(struct evws_connection *const *sessions, size_t count, int type,
                      const void *data, size_t len, size_t max_unsent,
                      struct evws_connection **behind)
{
	if (type != WS_TEXT_FRAME && type != WS_BINARY_FRAME)
		return et_public_result(-EINVAL);
	struct et_span payload = { data, len };
	/* Without it each session gets a copy. */
	struct shared_frame *frame = len >= SHORTEST_SHARED ? new_frame(type, payload) : NULL;
	size_t behind_count = 0;
	for (size_t i = 0; i < count; i++) {
		struct evws_connection *ws = sessions[i];
		if (ws == NULL)
			continue;
		bufferevent_lock(ws->http.bev);
		if (ws->state <= ET_WS_OPEN && et_ws_unsent(ws) > max_unsent) {
			if (behind != NULL)
				behind[behind_count] = ws;
			behind_count++;
		} else if (frame != NULL && may_share(ws)) {
			send_shared(ws, frame);
		} else {
			et_ws_send_frame(ws, type, payload);
		}
		bufferevent_unlock(ws->http.bev);
	}
	if (frame != NULL)
		release_frame(NULL, 0, frame);
	return (ev_ssize_t)behind_count;
}
