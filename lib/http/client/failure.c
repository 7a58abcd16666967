/* Why a client's latest request failed, for eventail_http_get_failure. */
#include "http/client/connection.h"

#include <stdio.h>

#include "stream/tls/failure.h"

static const char *const summaries[] = {
	[EVENTAIL_HTTP_NO_FAILURE] = "no failure",
	[EVENTAIL_HTTP_BAD_NAME] = "cannot find the host",
	[EVENTAIL_HTTP_REFUSED] = "the connection was refused",
	[EVENTAIL_HTTP_UNREACHABLE] = "cannot connect",
	[EVENTAIL_HTTP_BAD_CERTIFICATE] = "bad certificate",
	[EVENTAIL_HTTP_TLS_FAILED] = "TLS failed",
	[EVENTAIL_HTTP_TIMEOUT] = "timed out",
	[EVENTAIL_HTTP_HANG_UP] = "the server hung up",
	[EVENTAIL_HTTP_BAD_RESPONSE] = "the response is malformed, or its head is too long",
	[EVENTAIL_HTTP_TOO_LARGE] = "the response's body is over the limit",
	[EVENTAIL_HTTP_NO_MEMORY] = "out of memory",
	[EVENTAIL_HTTP_CANCELLED] = "cancelled",
};

void
et_client_set_failure(struct evhttp_connection *conn, struct et_client_failure failure)
{
	struct et_http_client *client = et_client_side(conn);
	int err = et_socket_error();
	client->failure = failure.kind;
	snprintf(client->failure_text, sizeof client->failure_text, "%s%s%s",
	         summaries[failure.kind], failure.detail ? ": " : "",
	         failure.detail ? failure.detail : "");
	et_set_socket_error(err);
}

struct et_client_failure
et_client_connect_failure(int err)
{
	if (err == ECONNREFUSED || err == EAGAIN) /* A Unix socket's queue is full. */
		return (struct et_client_failure){ EVENTAIL_HTTP_REFUSED, NULL };
	if (err == ETIMEDOUT)
		return (struct et_client_failure){ EVENTAIL_HTTP_TIMEOUT, "while connecting" };
	if (err == ENOMEM)
		return (struct et_client_failure){ EVENTAIL_HTTP_NO_MEMORY, NULL };
	return (struct et_client_failure){ EVENTAIL_HTTP_UNREACHABLE, et_error_text(err) };
}

struct et_client_failure
et_client_stream_failure(struct evhttp_connection *conn, int err)
{
	struct et_tls_failure tls = et_tls_get_failure(conn->bev);
	if (tls.kind == ET_TLS_BAD_CERTIFICATE)
		return (struct et_client_failure){ EVENTAIL_HTTP_BAD_CERTIFICATE, tls.text };
	if (tls.kind != ET_TLS_NO_FAILURE)
		return (struct et_client_failure){ EVENTAIL_HTTP_TLS_FAILED, tls.text };
	if (err == ENOMEM)
		return (struct et_client_failure){ EVENTAIL_HTTP_NO_MEMORY, NULL };
	return (struct et_client_failure){ EVENTAIL_HTTP_HANG_UP,
		                           err != 0 ? et_error_text(err) : NULL };
}

enum eventail_http_failure
eventail_http_get_failure(const struct evhttp_connection *conn, const char **text)
{
	const struct et_http_client *client = et_client_side(conn);
	enum eventail_http_failure kind = client ? client->failure : EVENTAIL_HTTP_NO_FAILURE;
	if (text != NULL)
		*text = kind != EVENTAIL_HTTP_NO_FAILURE ? client->failure_text : summaries[kind];
	return kind;
}
