/* What a program can ask of a TLS stream, whichever its engine. */
#include "stream/tls/state.h"
#include "stream/tls/tls.h"
#include "sys/error.h"

void *
et_tls_handle(struct bufferevent *bev, const struct et_tls_engine *engine)
{
	const struct et_tls *tls = et_tls_from_bufferevent(bev);
	return tls != NULL && tls->engine == engine ? tls->session.handle : NULL;
}

unsigned long
et_tls_take_error_code(struct bufferevent *bev, const struct et_tls_engine *engine)
{
	struct et_tls *tls = et_tls_from_bufferevent(bev);
	if (tls == NULL || tls->engine != engine)
		return 0;
	struct et_tls_session *session = &tls->session;
	et_stream_enter(&tls->stream);
	unsigned long code = 0;
	if (session->error_code_count > 0)
		code = session->error_codes[--session->error_code_count];
	et_stream_leave(&tls->stream);
	return code;
}

struct et_tls_failure
et_tls_get_failure(struct bufferevent *bev)
{
	struct et_tls_failure failure = { ET_TLS_NO_FAILURE, NULL };
	for (; bev != NULL && failure.kind == ET_TLS_NO_FAILURE;
	     bev = bufferevent_get_underlying(bev)) {
		struct et_tls *tls = et_tls_from_bufferevent(bev);
		if (tls == NULL)
			continue;
		et_stream_enter(&tls->stream);
		failure = tls->session.failure;
		et_stream_leave(&tls->stream);
	}
	return failure;
}

bool
et_tls_has_undelivered(struct bufferevent *bev, bool socket_has_input)
{
	bool found = false;
	for (; bev != NULL && !found; bev = bufferevent_get_underlying(bev)) {
		struct et_tls *tls = et_tls_from_bufferevent(bev);
		if (tls == NULL)
			continue;
		et_stream_enter(&tls->stream);
		found = socket_has_input || tls->connection.reading == ET_TLS_READ_ENDED ||
		        et_tls_has_input(tls);
		et_stream_leave(&tls->stream);
	}
	return found;
}

uint64_t
et_tls_change_flags(struct bufferevent *bev, unsigned set, unsigned clear)
{
	struct et_tls *tls = et_tls_from_bufferevent(bev);
	if (tls == NULL)
		return EV_UINT64_MAX;
	et_stream_enter(&tls->stream);
	unsigned old = tls->flags;
	tls->flags = (old | set) & ~clear;
	et_stream_leave(&tls->stream);
	return old;
}

static int
renegotiate_locked(struct et_tls *tls)
{
	const struct et_tls_connection *connection = &tls->connection;
	if (connection->phase < ET_TLS_OPEN || !et_tls_may_go_on(tls) ||
	    connection->reading == ET_TLS_READ_ENDED || connection->writing == ET_TLS_WRITE_FAILED)
		return -ENOTCONN;
	int err = tls->engine->renegotiate(&tls->session);
	if (err != 0)
		return err;
	et_tls_note_renegotiation(tls);
	et_tls_update(tls);
	return 0;
}

int
et_tls_renegotiate(struct bufferevent *bev)
{
	struct et_tls *tls = et_tls_from_bufferevent(bev);
	if (tls == NULL)
		return -EINVAL;
	et_stream_enter(&tls->stream);
	int err = renegotiate_locked(tls);
	et_stream_leave(&tls->stream);
	return err;
}
