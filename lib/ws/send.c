/* Sending frames. Each goes straight into the bufferevent's output. */
#include "ws/session.h"

size_t
et_ws_unsent(const struct evws_connection *ws)
{
	size_t total = 0;
	for (struct bufferevent *bev = ws->http.bev; bev; bev = bufferevent_get_underlying(bev))
		total += evbuffer_get_length(bev->output);
	return total;
}

bool
et_ws_append_frame(struct evws_connection *ws, enum et_ws_opcode opcode, struct et_span payload)
{
	struct evbuffer *output = ws->http.bev->output;
	struct evbuffer_iovec room;
	if (payload.len > EV_SSIZE_MAX - ET_WS_LONGEST_HEAD ||
	    evbuffer_reserve_space(output, (ev_ssize_t)payload.len + ET_WS_LONGEST_HEAD, &room, 1) <
	            1)
		return false;
	size_t head_len = et_ws_format_head(opcode, payload.len, room.iov_base);
	if (payload.len > 0)
		memcpy((char *)room.iov_base + head_len, payload.data, payload.len);
	room.iov_len = head_len + payload.len;
	return evbuffer_commit_space(output, &room, 1) == 0;
}

void
et_ws_send_frame(struct evws_connection *ws, enum et_ws_opcode opcode, struct et_span payload)
{
	bufferevent_lock(ws->http.bev);
	if (ws->state == ET_WS_OPEN && !et_ws_append_frame(ws, opcode, payload))
		et_ws_close_locked(ws, ET_WS_INTERNAL_ERROR);
	bufferevent_unlock(ws->http.bev);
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
