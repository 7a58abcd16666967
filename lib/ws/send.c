/* Sending frames. Each goes straight into the bufferevent's output, or waits for a client's
 * handshake. */
#include "ws/session.h"

#include "stream/unsent.h"
#include "sys/error.h"

static struct evbuffer *
output_of(const struct evws_connection *ws)
{
	return ws->state == ET_WS_CONNECTING ? et_ws_early_frames(ws->client)
	                                     : ws->http.bev->output;
}

size_t
et_ws_unsent(const struct evws_connection *ws)
{
	return ws->state == ET_WS_CONNECTING ? evbuffer_get_length(output_of(ws))
	                                     : et_stream_unsent(ws->http.bev);
}

bool
et_ws_append_frame(struct evws_connection *ws, enum et_ws_opcode opcode, struct et_span payload)
{
	struct evbuffer *output = output_of(ws);
	struct evbuffer_iovec room;
	if (payload.len > EV_SSIZE_MAX - ET_WS_LONGEST_HEAD ||
	    evbuffer_reserve_space(output, (ev_ssize_t)payload.len + ET_WS_LONGEST_HEAD, &room, 1) <
	            1)
		return false;

	uint8_t mask[4];
	if (ws->client != NULL)
		et_ws_draw_mask(ws->client, mask);
	size_t head_len =
		et_ws_format_head(opcode, payload.len, ws->client ? mask : NULL, room.iov_base);
	char *body = (char *)room.iov_base + head_len;
	if (ws->client != NULL)
		et_ws_unmask(mask, payload, body);
	else if (payload.len > 0)
		memcpy(body, payload.data, payload.len);
	room.iov_len = head_len + payload.len;
	ws->queued += (int64_t)room.iov_len;
	return evbuffer_commit_space(output, &room, 1) == 0;
}

int
et_ws_send_frame(struct evws_connection *ws, enum et_ws_opcode opcode, struct et_span payload)
{
	int err = 0;
	bufferevent_lock(ws->http.bev);
	if (ws->state > ET_WS_OPEN) {
		err = -EPIPE;
	} else if (!et_ws_append_frame(ws, opcode, payload)) {
		et_ws_fail(ws, ET_WS_INTERNAL_ERROR);
		err = -ENOMEM;
	}
	bufferevent_unlock(ws->http.bev);
	return err;
}

void
evws_send_text(struct evws_connection *ws, const char *text)
{
	et_ws_send_frame(ws, ET_WS_TEXT, et_span_of(text));
}

void
evws_send_binary(struct evws_connection *ws, const char *data, size_t len)
{
	et_ws_send_frame(ws, ET_WS_BINARY, (struct et_span){ data, len });
}

int
eventail_ws_send(struct evws_connection *ws, int type, const void *data, size_t len)
{
	if (type != WS_TEXT_FRAME && type != WS_BINARY_FRAME)
		return (int)et_public_result(-EINVAL);
	return (int)et_public_result(et_ws_send_frame(ws, type, (struct et_span){ data, len }));
}
