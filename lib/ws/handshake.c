#include "ws/handshake.h"

#include "sys/queue.h"

#include <event2/http_struct.h>
#include <event2/keyvalq_struct.h>

#include "sys/alloc.h"
#include "wire/http_head.h"
#include "wire/ws_frame.h"

enum { UPGRADE_REQUIRED = 426 };

static bool
lists(const struct evkeyvalq *headers, const char *key, const char *word)
{
	const struct evkeyval *header;
	TAILQ_FOREACH(header, headers, next) {
		if (!et_http_is_word(et_span_of(header->key), key))
			continue;
		for (struct et_span list = et_span_of(header->value), item;
		     et_http_take_item(&list, &item);) {
			if (et_http_is_word(item, word))
				return true;
		}
	}
	return false;
}

/* NULL if the header is absent or repeated. */
static const char *
only_value(const struct evkeyvalq *headers, const char *key)
{
	const char *value = NULL;
	const struct evkeyval *header;
	TAILQ_FOREACH(header, headers, next) {
		if (!et_http_is_word(et_span_of(header->key), key))
			continue;
		if (value != NULL)
			return NULL;
		value = header->value;
	}
	return value;
}

static bool
asks_for_websocket(const struct evhttp_request *req)
{
	const struct evkeyvalq *headers = req->input_headers;
	return req->type == EVHTTP_REQ_GET && req->major == 1 && req->minor >= 1 &&
	       lists(headers, "upgrade", "websocket") && lists(headers, "connection", "upgrade");
}

static bool
set_header(struct evhttp_request *req, const char *key, const char *value)
{
	while (evhttp_remove_header(req->output_headers, key) == 0)
		continue;
	return evhttp_add_header(req->output_headers, key, value) == 0;
}

static int
choose_subprotocol(struct evhttp_request *req)
{
	static const char key[] = "Sec-WebSocket-Protocol";
	const char *offered = evhttp_find_header(req->input_headers, key);
	struct et_span list = et_span_of(offered ? offered : ""), first;
	if (evhttp_find_header(req->output_headers, key) || !et_http_take_item(&list, &first))
		return 0;
	char *name = et_strmemdup(first.data, first.len);
	bool added = name != NULL && set_header(req, key, name);
	et_free(name);
	return added ? 0 : HTTP_INTERNAL;
}

int
et_ws_prepare_answer(struct evhttp_request *req)
{
	const char *key = only_value(req->input_headers, "sec-websocket-key");
	const char *version = evhttp_find_header(req->input_headers, "Sec-WebSocket-Version");
	char accept[ET_WS_ACCEPT_SIZE];
	if (!asks_for_websocket(req) || !key || !et_ws_accept_key(key, accept))
		return HTTP_BADREQUEST;
	if (!set_header(req, "Upgrade", "websocket") || !set_header(req, "Connection", "Upgrade"))
		return HTTP_INTERNAL;
	if (version != NULL && strcmp(version, "13") != 0)
		return set_header(req, "Sec-WebSocket-Version", "13") ? UPGRADE_REQUIRED
		                                                      : HTTP_INTERNAL;
	if (!set_header(req, "Sec-WebSocket-Accept", accept))
		return HTTP_INTERNAL;
	return choose_subprotocol(req);
}

void
et_ws_refuse(struct evhttp_request *req, int status)
{
	if (status == UPGRADE_REQUIRED) /* An error page would drop the headers. */
		evhttp_send_reply(req, status, "Upgrade Required", NULL);
	else
		evhttp_send_error(req, status, NULL);
}
