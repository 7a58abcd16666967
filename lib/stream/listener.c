/* Accepting connections. */
#include "stream/listener.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "stream/socket/descriptor.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "sys/lock.h"
#include "sys/log.h"

enum {
	DEFAULT_BACKLOG = 128,
	MOST_PER_TURN = 1024, /* A flood of connections must not starve those already made. */
	ASK_UP_TO = 4,
	REST_US = 100000,
};

struct evconnlistener {
	struct event ready;
	struct event rest; /* A timer that stands in for `ready` while accepting keeps failing. */
	struct et_lock *lock;
	evconnlistener_cb callback;
	evconnlistener_errorcb error_callback;
	void *arg;
	void (*make_room)(void *arg);
	void *make_room_arg;
	unsigned flags;
	bool enabled;
	bool running; /* The loop is at work on it, and destroys it afterwards if it is `freed`. */
	bool freed;
	bool failed_last_time;
	int64_t quiet_until; /* No warning before this time. */
};

static void
destroy(struct evconnlistener *listener)
{
	if (listener->flags & LEV_OPT_CLOSE_ON_FREE) {
		et_base_release_fd(listener->ready.ev_base, listener->ready.ev_fd);
		close(listener->ready.ev_fd);
	}
	event_debug_unassign(&listener->ready);
	event_debug_unassign(&listener->rest);
	et_lock_free(listener->lock);
	et_free(listener);
}

static int
start(struct evconnlistener *listener)
{
	if (event_add(&listener->ready, NULL) < 0)
		return -1;
	return event_del_noblock(&listener->rest);
}

static void
stop(struct evconnlistener *listener)
{
	listener->enabled = false;
	event_del_noblock(&listener->ready);
	event_del_noblock(&listener->rest);
}

static void
take_a_rest(struct evconnlistener *listener)
{
	if (event_add(&listener->rest, &(struct timeval){ 0, REST_US }) == 0)
		event_del_noblock(&listener->ready);
}

static void
on_rested(evutil_socket_t fd, short what, void *arg)
{
	struct evconnlistener *listener = arg;
	et_lock(listener->lock);
	if (listener->enabled && start(listener) < 0)
		take_a_rest(listener);
	et_unlock(listener->lock);
}

static bool
is_shortage(int err)
{
	return err == EMFILE || err == ENFILE;
}

static void
ask_for_room(struct evconnlistener *listener)
{
	void (*make_room)(void *arg) = listener->make_room;
	void *arg = listener->make_room_arg;
	et_unlock(listener->lock);
	if (make_room != NULL)
		make_room(arg);
	et_lock(listener->lock);
}

static void
report(struct evconnlistener *listener, int err)
{
	evconnlistener_errorcb callback = listener->error_callback;
	void *arg = listener->arg;
	int64_t now = et_clock_ns(ET_CLOCK_COARSE);
	bool warn = callback == NULL && now >= listener->quiet_until;
	if (warn)
		listener->quiet_until = now + ET_NS_PER_S;

	et_unlock(listener->lock);
	if (callback != NULL)
		ET_CALL_PROGRAM(callback, -1, (errno = err, callback(listener, arg)));
	else if (warn)
		et_log(ET_LOG_WARN, err, "cannot accept on descriptor %d", listener->ready.ev_fd);
	et_lock(listener->lock);
}

static void
fail(struct evconnlistener *listener, int err)
{
	if (is_shortage(err))
		ask_for_room(listener);
	if (!listener->freed)
		report(listener, err);

	/* A descriptor may just have been freed, so the first failure costs no wait. */
	if (listener->failed_last_time && listener->enabled)
		take_a_rest(listener);
	listener->failed_last_time = true;
}

static evutil_socket_t
accept_one(const struct evconnlistener *listener, struct sockaddr *peer, socklen_t *len)
{
	bool blocking = listener->flags & LEV_OPT_LEAVE_SOCKETS_BLOCKING;
	bool close_on_exec = listener->flags & LEV_OPT_CLOSE_ON_EXEC;
#ifdef HAVE_ACCEPT4
	return accept4(listener->ready.ev_fd, peer, len,
	               (blocking ? 0 : SOCK_NONBLOCK) | (close_on_exec ? SOCK_CLOEXEC : 0));
#else
	evutil_socket_t fd = accept(listener->ready.ev_fd, peer, len);
	if (fd >= 0 && !blocking)
		evutil_make_socket_nonblocking(fd);
	if (fd >= 0 && close_on_exec)
		evutil_make_socket_closeonexec(fd);
	return fd;
#endif
}

static void
hand_over(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len)
{
	evconnlistener_cb callback = listener->callback;
	void *arg = listener->arg;
	et_unlock(listener->lock);
	if (callback != NULL)
		ET_CALL_PROGRAM(callback, -1, callback(listener, fd, peer, len, arg));
	else
		close(fd);
	et_lock(listener->lock);
}

/* Linux builds a whole socket before it finds that nobody is waiting. Asking costs far less, and
 * pays unless connections are coming in bursts. */
static bool
may_have_more(const struct evconnlistener *listener, int accepted)
{
	struct pollfd question = { .fd = listener->ready.ev_fd, .events = POLLIN };
	if (accepted == 0 || accepted > ASK_UP_TO || et_base_classic_io(listener->ready.ev_base))
		return accepted < MOST_PER_TURN;
	return poll(&question, 1, 0) != 0;
}

static bool
is_listening(evutil_socket_t fd)
{
	int yes = 0;
	getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &yes, &(socklen_t){ sizeof yes });
	return yes;
}

/* Linux's accept also gives the errors of a connection that broke in the queue: see accept(2). */
static bool
will_pass(const struct evconnlistener *listener, int err)
{
	switch (err) {
	case EAGAIN:
	case EINTR:
	case ECONNABORTED:
	case EHOSTDOWN:
	case EHOSTUNREACH:
	case ENETDOWN:
	case ENETUNREACH:
#ifdef ENONET
	case ENONET:
#endif
	case ENOPROTOOPT:
	case EPROTO:
		return true;
	case EOPNOTSUPP: /* A datagram socket gives this too, and for good. */
		return is_listening(listener->ready.ev_fd);
	default:
		return false;
	}
}

static void
accept_all(struct evconnlistener *listener)
{
	for (int accepted = 0; listener->enabled && may_have_more(listener, accepted); accepted++) {
		struct sockaddr_storage peer;
		socklen_t len = sizeof peer;
		evutil_socket_t fd = accept_one(listener, (struct sockaddr *)&peer, &len);
		if (fd < 0) {
			int err = errno;
			/* Lack of descriptors shows even when nobody waits. The poll will tell. */
			bool unproven = accepted > 0 && is_shortage(err);
			if (!unproven && !will_pass(listener, err))
				fail(listener, err);
			return;
		}
		listener->failed_last_time = false;
		hand_over(listener, fd, (struct sockaddr *)&peer, (int)len);
	}
}

static void
on_ready(evutil_socket_t fd, short what, void *arg)
{
	struct evconnlistener *listener = arg;
	et_lock(listener->lock);
	bool freed_before = listener->freed; /* Then the freeing thread is waiting for this call. */
	listener->running = true;
	accept_all(listener);
	listener->running = false;
	bool ours_to_destroy = listener->freed && !freed_before;
	et_unlock(listener->lock);
	if (ours_to_destroy)
		destroy(listener);
}

struct evconnlistener *
evconnlistener_new(struct event_base *base, evconnlistener_cb cb, void *arg, unsigned flags,
                   int backlog, evutil_socket_t fd)
{
	base = et_base_or_current(base);
	if (base == NULL) {
		et_fail(-EINVAL, "evconnlistener_new: there is no base");
		return NULL;
	}
	if (backlog != 0 && listen(fd, backlog > 0 ? backlog : DEFAULT_BACKLOG) < 0)
		return NULL;
	struct evconnlistener *listener = et_malloc(sizeof *listener);
	if (listener == NULL)
		return NULL;

	*listener = (struct evconnlistener){ .callback = cb, .arg = arg, .flags = flags };
	event_assign(&listener->ready, base, fd, EV_READ | EV_PERSIST, on_ready, listener);
	event_assign(&listener->rest, base, -1, 0, on_rested, listener);
	bool needs_lock = flags & LEV_OPT_THREADSAFE && et_locks_available();
	if ((needs_lock && (listener->lock = et_lock_new(ET_LOCK_RECURSIVE)) == NULL) ||
	    (!(flags & LEV_OPT_DISABLED) && evconnlistener_enable(listener) < 0)) {
		listener->flags &= ~LEV_OPT_CLOSE_ON_FREE;
		destroy(listener);
		return NULL;
	}
	return listener;
}

static int
set_options(evutil_socket_t fd, unsigned flags)
{
	static const struct {
		unsigned flag;
		int (*set)(evutil_socket_t fd);
	} options[] = {
		{ LEV_OPT_REUSEABLE, evutil_make_listen_socket_reuseable },
		{ LEV_OPT_REUSEABLE_PORT, evutil_make_listen_socket_reuseable_port },
		{ LEV_OPT_DEFERRED_ACCEPT, evutil_make_tcp_listen_socket_deferred },
		{ LEV_OPT_BIND_IPV6ONLY, evutil_make_listen_socket_ipv6only },
		{ LEV_OPT_BIND_IPV4_AND_IPV6, evutil_make_listen_socket_not_ipv6only },
	};
	for (size_t i = 0; i < ET_COUNT(options); i++) {
		if (flags & options[i].flag && options[i].set(fd) < 0)
			return -1;
	}
	return setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
}

struct evconnlistener *
evconnlistener_new_bind(struct event_base *base, evconnlistener_cb cb, void *arg, unsigned flags,
                        int backlog, const struct sockaddr *address, int address_len)
{
	if (backlog == 0 || address == NULL) {
		errno = EINVAL;
		return NULL;
	}
	evutil_socket_t fd = et_stream_socket_new(address->sa_family,
	                                          flags & LEV_OPT_CLOSE_ON_EXEC ? SOCK_CLOEXEC : 0);
	if (fd < 0)
		return NULL;

	struct evconnlistener *listener = NULL;
	if (set_options(fd, flags) == 0 && bind(fd, address, address_len) == 0)
		listener = evconnlistener_new(base, cb, arg, flags, backlog, fd);
	if (listener == NULL) {
		int err = errno;
		close(fd);
		errno = err;
	}
	return listener;
}

void
evconnlistener_free(struct evconnlistener *listener)
{
	et_lock(listener->lock);
	listener->freed = true;
	stop(listener);
	bool running = listener->running;
	et_unlock(listener->lock);
	if (running)
		return;

	/* The loop may be just about to take the lock. It will find nothing to do. */
	event_del_block(&listener->ready);
	event_del_block(&listener->rest);
	destroy(listener);
}

int
evconnlistener_enable(struct evconnlistener *listener)
{
	et_lock(listener->lock);
	listener->enabled = !listener->freed;
	int result = listener->enabled && listener->callback != NULL ? start(listener) : 0;
	et_unlock(listener->lock);
	return result;
}

int
evconnlistener_disable(struct evconnlistener *listener)
{
	et_lock(listener->lock);
	stop(listener);
	et_unlock(listener->lock);
	return 0;
}

struct event_base *
evconnlistener_get_base(struct evconnlistener *listener)
{
	return listener->ready.ev_base;
}

evutil_socket_t
evconnlistener_get_fd(struct evconnlistener *listener)
{
	return listener->ready.ev_fd;
}

void
evconnlistener_set_cb(struct evconnlistener *listener, evconnlistener_cb cb, void *arg)
{
	et_lock(listener->lock);
	bool was_waiting_for_one = listener->enabled && listener->callback == NULL;
	listener->callback = cb;
	listener->arg = arg;
	if (was_waiting_for_one && cb != NULL && start(listener) < 0)
		take_a_rest(listener);
	et_unlock(listener->lock);
}

void
evconnlistener_set_error_cb(struct evconnlistener *listener, evconnlistener_errorcb errorcb)
{
	et_lock(listener->lock);
	listener->error_callback = errorcb;
	et_unlock(listener->lock);
}

void
et_listener_on_shortage(struct evconnlistener *listener, void (*make_room)(void *arg), void *arg)
{
	et_lock(listener->lock);
	listener->make_room = make_room;
	listener->make_room_arg = arg;
	et_unlock(listener->lock);
}
