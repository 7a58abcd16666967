/* A reply's head: which headers it gains, how its body is framed, and whether the connection lasts.
 * `asked` summarises the request's headers, and `given` those that the program set for the reply.
 */
#include "http/server/server.h"

#include <errno.h>
#include <event2/buffer.h>

#include "http/message/writer.h"
#include "sys/clock.h"

static const char *
current_date(void)
{
	static _Thread_local struct {
		int64_t second;
		char text[32];
	} date = { .second = -1 };
	int64_t now = et_clock_ns(ET_CLOCK_WALL) / ET_NS_PER_S;
	if (now != date.second) {
		evutil_date_rfc1123(date.text, sizeof date.text, NULL);
		date.second = now;
	}
	return date.text;
}

static bool
asks_to_close(const struct evhttp_request *req, const struct et_header_summary *summary)
{
	return summary->close ||
	       ((req->flags & EVHTTP_PROXY_REQUEST) && !summary->proxy_keep_alive);
}

static bool
may_persist(const struct evhttp_request *req, const struct et_header_summary *asked,
            const struct et_header_summary *given)
{
	if (!et_request_is_1_1(req) && !(req->major == 1 && asked->keep_alive))
		return false;
	return (req->type == EVHTTP_REQ_CONNECT && et_response_opens_tunnel(req)) ||
	       !(asks_to_close(req, asked) || asks_to_close(req, given));
}

/* Removes framing headers that would have the client wait for a body that is dropped, or look for
 * chunks in a stream that has none (RFC 9110 §8.6, RFC 9112 §6.1). */
static void
remove_false_framing(struct evhttp_request *req, struct et_header_summary *given, bool streamed)
{
	bool drops_body = (et_response_is_interim(req) || req->response_code == HTTP_NOCONTENT) &&
	                  !et_response_opens_tunnel(req) &&
	                  evbuffer_get_length(req->output_buffer) > 0;
	if (given->has_length && drops_body) {
		et_header_remove_all(req->output_headers, "Content-Length");
		given->has_length = false;
	}
	if (given->has_coding &&
	    (drops_body || (streamed && (given->has_length || !et_request_is_1_1(req))))) {
		et_header_remove_all(req->output_headers, "Transfer-Encoding");
		given->has_coding = given->chunked = false;
	}
}

static bool
is_drained(const struct evhttp_connection *conn, const struct evhttp_request *req)
{
	return et_server_side(conn)->is_draining && req->response_code >= HTTP_OK &&
	       !et_response_opens_tunnel(req);
}

static void
choose_framing(struct evhttp_connection *conn, struct evhttp_request *req,
               const struct et_header_summary *given, bool streamed)
{
	et_reply_of(req)->framing = et_response_has_body(req) ? ET_FRAMING_RAW : ET_FRAMING_NO_BODY;
	if (et_reply_of(req)->framing == ET_FRAMING_RAW && !given->has_length) {
		if (streamed && et_request_is_1_1(req))
			et_reply_of(req)->framing = ET_FRAMING_CHUNKED;
		else if (streamed || (given->has_coding && !given->chunked))
			et_reply_of(req)->is_last = true; /* Only the close shows where it ends. */
	}
	req->chunked = et_reply_of(req)->framing == ET_FRAMING_CHUNKED;
	et_reply_of(req)->is_last |=
		!may_persist(req, &conn->reader.summary, given) || is_drained(conn, req);
}

static int
add_connection_close(struct evhttp_request *req)
{
	et_header_remove_all(req->output_headers, "Connection");
	et_header_remove_all(req->output_headers, "Proxy-Connection");
	if (req->flags & EVHTTP_PROXY_REQUEST)
		return 0;
	return et_header_append_text(req->output_headers, "Connection", "close");
}

static int
add_automatic_headers(struct evhttp_connection *conn, struct evhttp_request *req,
                      const struct et_header_summary *given, bool streamed)
{
	struct evhttp *http = et_server_side(conn)->server;
	struct evkeyvalq *headers = req->output_headers;
	const struct et_header_summary *asked = &conn->reader.summary;
	bool is_1_1 = et_request_is_1_1(req),
	     has_body = et_reply_of(req)->framing != ET_FRAMING_NO_BODY;
	int err = 0;

	if (req->chunked && !given->chunked)
		err |= et_header_append_text(headers, "Transfer-Encoding", "chunked");
	if (is_1_1 && !given->has_date)
		err |= et_header_append_text(headers, "Date", current_date());
	if (!is_1_1 && !et_reply_of(req)->is_last && !given->keep_alive)
		err |= et_header_append_text(headers, "Connection", "keep-alive");
	if (has_body && !streamed && !given->has_length && !given->has_coding &&
	    (is_1_1 || asked->keep_alive))
		err |= et_http_add_content_length(req, evbuffer_get_length(req->output_buffer));
	if (has_body && !given->has_type && http->content_type != NULL)
		err |= et_header_append_text(headers, "Content-Type", http->content_type);

	bool cut_short =
		!streamed && et_exchange_state(conn) == ET_EXCHANGE_RECEIVING && !given->close;
	if ((asks_to_close(req, asked) && req->response_code != HTTP_SWITCH_PROTOCOLS) ||
	    cut_short || is_drained(conn, req))
		err |= add_connection_close(req);
	return err;
}

int
et_http_write_reply_head(struct evhttp_connection *conn, struct evhttp_request *req, bool streamed)
{
	if (req->major == 0 && req->minor == 0) /* Its first line has not come. */
		req->major = req->minor = 1;
	et_header_rescan_connection(&conn->reader.summary, req->input_headers);
	struct et_header_summary given = et_header_scan(req->output_headers);
	remove_false_framing(req, &given, streamed);
	choose_framing(conn, req, &given, streamed);
	if (add_automatic_headers(conn, req, &given, streamed) != 0)
		return -ENOMEM;
	return et_http_write_response_head(conn, req);
}

void
et_http_recheck_keep_alive(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct et_header_summary *asked = &conn->reader.summary;
	et_header_rescan_connection(asked, req->input_headers);
	et_reply_of(req)->is_last |= !may_persist(req, asked, asked);
}
