#include "ws/handshake.h"

#include "sys/queue.h"

#include <event2/http_struct.h>
#include <event2/keyvalq_struct.h>

#include <errno.h>

#include "sys/alloc.h"
#include "sys/entropy.h"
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

/* The client's side */

/* The handshake's own headers, and those that would give the request a body. */
static bool
is_reserved(const char *key)
{
	static const char *const names[] = { "upgrade",
		                             "connection",
		                             "content-length",
		                             "transfer-encoding",
		                             "expect",
		                             "sec-websocket-key",
		                             "sec-websocket-version",
		                             "sec-websocket-extensions",
		                             "sec-websocket-protocol" };
	for (size_t i = 0; i < ET_COUNT(names); i++) {
		if (evutil_ascii_strcasecmp(key, names[i]) == 0)
			return true;
	}
	return false;
}

static int
add_header(struct evhttp_request *req, const char *key, const char *value)
{
	if (!et_http_is_token(et_span_of(key)) || strpbrk(value, "\r\n") != NULL)
		return -EINVAL;
	return evhttp_add_header(req->output_headers, key, value) == 0 ? 0 : -ENOMEM;
}

int
et_ws_prepare_request(struct evhttp_request *req, const char *host, const char *subprotocols,
                      const struct evkeyvalq *more)
{
	uint8_t nonce[ET_WS_NONCE_SIZE];
	char key[ET_WS_KEY_SIZE];
	et_random_bytes(nonce, sizeof nonce);
	et_ws_format_key(nonce, key);
	const char *const own[][2] = {
		{ "Host", more != NULL && evhttp_find_header(more, "Host") ? NULL : host },
		{ "Upgrade", "websocket" },
		{ "Connection", "Upgrade" },
		{ "Sec-WebSocket-Key", key },
		{ "Sec-WebSocket-Version", "13" },
		{ "Sec-WebSocket-Protocol", subprotocols },
	};
	int err = 0;
	for (size_t i = 0; i < ET_COUNT(own) && err == 0; i++)
		err = own[i][1] != NULL ? add_header(req, own[i][0], own[i][1]) : 0;
	for (const struct evkeyval *header = more ? TAILQ_FIRST(more) : NULL;
	     header != NULL && err == 0; header = TAILQ_NEXT(header, next))
		err = is_reserved(header->key) ? -EINVAL
		                               : add_header(req, header->key, header->value);
	return err;
}

static bool
was_offered(const struct evhttp_request *req, const char *subprotocol)
{
	const char *offered = evhttp_find_header(req->output_headers, "Sec-WebSocket-Protocol");
	for (struct et_span list = et_span_of(offered ? offered : ""), item;
	     et_http_take_item(&list, &item);) {
		if (item.len == strlen(subprotocol) &&
		    memcmp(item.data, subprotocol, item.len) == 0)
			return true;
	}
	return false;
}

/* RFC 6455 §4.1. */
const char *
et_ws_check_answer(const struct evhttp_request *req, const char **subprotocol)
{
	const struct evkeyvalq *headers = req->input_headers;
	const char *accept = only_value(headers, "sec-websocket-accept");
	char wanted[ET_WS_ACCEPT_SIZE];
	if (!lists(headers, "upgrade", "websocket") || !lists(headers, "connection", "upgrade"))
		return "the server switched to another protocol";
	if (accept == NULL ||
	    !et_ws_accept_key(evhttp_find_header(req->output_headers, "Sec-WebSocket-Key"),
	                      wanted) ||
	    strcmp(accept, wanted) != 0)
		return "the server's accept key is wrong";
	const char *extensions = evhttp_find_header(headers, "Sec-WebSocket-Extensions");
	if (extensions != NULL && extensions[0] != '\0')
		return "the server chose an extension that was not offered";

	*subprotocol = only_value(headers, "sec-websocket-protocol");
	if (evhttp_find_header(headers, "Sec-WebSocket-Protocol") != NULL &&
	    (*subprotocol == NULL || !was_offered(req, *subprotocol)))
		return "the server chose a subprotocol that was not offered";
	return NULL;
}
