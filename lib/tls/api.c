/* The calls for flags, and the helpers of api.h. Each TLS library's shared object has them.
 */
#include "tls/api.h"

#include "sys/error.h"

enum { KNOWN_FLAGS = BUFFEREVENT_SSL_DIRTY_SHUTDOWN | BUFFEREVENT_SSL_BATCH_WRITE };

static struct bufferevent *
fail(const struct et_tls_settings *settings, int err)
{
	if (settings->options & BEV_OPT_CLOSE_ON_FREE && settings->handle != NULL)
		settings->engine->free(settings->handle);
	et_set_socket_error(-err);
	return NULL;
}

static struct bufferevent *
new_stream(const struct et_tls_settings *settings, struct event_base *base, evutil_socket_t fd,
           struct bufferevent *below)
{
	if (settings->handle == NULL || (unsigned)settings->role > BUFFEREVENT_SSL_ACCEPTING)
		return fail(settings, -EINVAL);
	struct bufferevent *bev;
	int err = et_tls_new(&bev, settings, base, fd, below);
	return err == 0 ? bev : fail(settings, err);
}

struct bufferevent *
et_tls_api_filter_new(const struct et_tls_settings *settings, struct event_base *base,
                      struct bufferevent *below)
{
	return below != NULL ? new_stream(settings, base, -1, below) : fail(settings, -EINVAL);
}

struct bufferevent *
et_tls_api_socket_new(const struct et_tls_settings *settings, struct event_base *base,
                      evutil_socket_t fd, evutil_socket_t handle_fd)
{
	if (handle_fd >= 0 && fd >= 0 && handle_fd != fd)
		return fail(settings, -EINVAL);
	return new_stream(settings, base, handle_fd >= 0 ? handle_fd : fd, NULL);
}

int
et_tls_api_allows_dirty_shutdown(struct bufferevent *bev)
{
	uint64_t flags = et_tls_change_flags(bev, 0, 0);
	return flags == EV_UINT64_MAX ? -1 : (flags & BUFFEREVENT_SSL_DIRTY_SHUTDOWN) != 0;
}

void
et_tls_api_allow_dirty_shutdown(struct bufferevent *bev, bool allow)
{
	unsigned flag = BUFFEREVENT_SSL_DIRTY_SHUTDOWN;
	et_tls_change_flags(bev, allow ? flag : 0, allow ? 0 : flag);
}

ev_uint64_t
bufferevent_ssl_get_flags(struct bufferevent *bev)
{
	return et_tls_change_flags(bev, 0, 0);
}

ev_uint64_t
bufferevent_ssl_set_flags(struct bufferevent *bev, ev_uint64_t flags)
{
	unsigned known = flags & KNOWN_FLAGS;
	return known != 0 ? et_tls_change_flags(bev, known, 0) : EV_UINT64_MAX;
}

ev_uint64_t
bufferevent_ssl_clear_flags(struct bufferevent *bev, ev_uint64_t flags)
{
	unsigned known = flags & KNOWN_FLAGS;
	return known != 0 ? et_tls_change_flags(bev, 0, known) : EV_UINT64_MAX;
}
