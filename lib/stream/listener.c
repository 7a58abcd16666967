/* Accepting connections.
 *
 *   DISABLED <--> ENABLED          either --free--> FREED
 *
 * An enabled listener that has a callback waits on one of two events: `ready`, or `back_off` while
 * accepting keeps failing, as it does for lack of descriptors. Callbacks run unlocked and may free
 * the listener, which is then destroyed as the loop leaves it. */
#include "stream/listener.h"

#include <event2/event_struct.h>

#include "event/base_access.h"
#include "event/callee.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "sys/lock.h"
#include "sys/log.h"
#include "sys/socket.h"

enum {
	DEFAULT_BACKLOG = 128,
	MOST_PER_TURN = 1024, /* A flood of connections must not starve those already made. */
	ASK_UP_TO = 4,        /* After more connections than this in a row, it is a burst. */
	BACK_OFF_US = 100000,
};

enum listener_state { DISABLED, ENABLED, FREED };

struct evconnlistener {
	struct event ready;
	struct event back_off;
	struct et_lock *lock;
	evconnlistener_cb callback;
	evconnlistener_errorcb error_callback;
	void *arg;
	void (*make_room)(void *arg);
	void *make_room_arg;
	unsigned flags;
	enum listener_state state;
	bool running; /* The loop is in on_ready. */
	bool failed_last_time;
	int64_t quiet_until; /* No warning before this time. */
};

static void
destroy(struct evconnlistener *listener)
{
	if (listener->flags & LEV_OPT_CLOSE_ON_FREE) {
		et_base_release_fd(listener->ready.ev_base, listener->ready.ev_fd);
		et_socket_close(listener->ready.ev_fd);
	}
	event_debug_unassign(&listener->ready);
	event_debug_unassign(&listener->back_off);
	et_lock_free(listener->lock);
	et_free(listener);
}

static int
start(struct evconnlistener *listener)
{
	if (event_add(&listener->ready, NULL) < 0)
		return -1;
	return event_del_noblock(&listener->back_off);
}

static void
stop(struct evconnlistener *listener)
{
	if (listener->state == ENABLED)
		listener->state = DISABLED;
	event_del_noblock(&listener->ready);
	event_del_noblock(&listener->back_off);
}

static void
back_off(struct evconnlistener *listener)
{
	if (event_add(&listener->back_off, &(struct timeval){ 0, BACK_OFF_US }) == 0)
		event_del_noblock(&listener->ready);
}

static void
on_back_off_over(evutil_socket_t fd, short what, void *arg)
{
	struct evconnlistener *listener = arg;
	et_lock(listener->lock);
	if (listener->state == ENABLED && start(listener) < 0)
		back_off(listener);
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
		ET_CALL_PROGRAM(callback, -1, (et_set_socket_error(err), callback(listener, arg)));
	else if (warn)
		et_log(ET_LOG_WARN, err, "cannot accept on descriptor %d",
		       (int)listener->ready.ev_fd);
	et_lock(listener->lock);
}

static void
fail(struct evconnlistener *listener, int err)
{
	if (is_shortage(err))
		ask_for_room(listener);
	if (listener->state != FREED)
		report(listener, err);

	/* A descriptor may just have been freed, so the first failure costs no wait. */
	if (listener->failed_last_time && listener->state == ENABLED)
		back_off(listener);
	listener->failed_last_time = true;
}

static enum et_socket_flags
exec_flag(unsigned listener_flags)
{
	return listener_flags & LEV_OPT_CLOSE_ON_EXEC ? ET_SOCKET_CLOSE_ON_EXEC : 0;
}

static evutil_socket_t
accept_one(const struct evconnlistener *listener, struct sockaddr *peer, socklen_t *len)
{
	bool blocking = listener->flags & LEV_OPT_LEAVE_SOCKETS_BLOCKING;
	return et_socket_accept(listener->ready.ev_fd, peer, len,
	                        (blocking ? 0 : ET_SOCKET_NONBLOCKING) |
	                                exec_flag(listener->flags));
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
		et_socket_close(fd);
	et_lock(listener->lock);
}

/* Linux builds a whole socket before it finds that nobody is waiting. Asking costs far less, and
 * pays unless connections are coming in bursts. */
static bool
may_have_more(const struct evconnlistener *listener, int accepted)
{
	if (accepted == 0 || accepted > ASK_UP_TO || et_base_classic_io(listener->ready.ev_base))
		return accepted < MOST_PER_TURN;
	return et_socket_readiness(listener->ready.ev_fd, ET_READY_TO_READ) != 0;
}

static void
accept_all(struct evconnlistener *listener)
{
	for (int accepted = 0; listener->state == ENABLED && may_have_more(listener, accepted);
	     accepted++) {
		struct sockaddr_storage peer;
		socklen_t len = sizeof peer;
		evutil_socket_t fd = accept_one(listener, (struct sockaddr *)&peer, &len);
		if (fd < 0) {
			/* Lack of descriptors shows even when nobody waits. The poll will tell. */
			bool unproven = accepted > 0 && is_shortage(-fd);
			if (!unproven && fd != -EAGAIN)
				fail(listener, -fd);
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
	/* If so, the thread that freed it is waiting for this call, and will destroy it. */
	bool freed_before = listener->state == FREED;
	listener->running = true;
	accept_all(listener);
	listener->running = false;
	bool ours_to_destroy = listener->state == FREED && !freed_before;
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
	if (backlog != 0 &&
	    et_public_result(et_socket_listen(fd, backlog > 0 ? backlog : DEFAULT_BACKLOG)) < 0)
		return NULL;
	struct evconnlistener *listener = et_malloc(sizeof *listener);
	if (listener == NULL)
		return NULL;

	*listener = (struct evconnlistener){ .callback = cb, .arg = arg, .flags = flags };
	event_assign(&listener->ready, base, fd, EV_READ | EV_PERSIST, on_ready, listener);
	event_assign(&listener->back_off, base, -1, 0, on_back_off_over, listener);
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
			return -et_socket_error();
	}
	return et_socket_set_option(fd, ET_OPTION_KEEPALIVE, 1);
}

/* The socket, or -errno. */
static evutil_socket_t
open_bound(unsigned flags, const struct sockaddr *address, socklen_t len)
{
	evutil_socket_t fd = et_socket_open(address->sa_family, SOCK_STREAM,
	                                    ET_SOCKET_NONBLOCKING | exec_flag(flags));
	if (fd < 0)
		return fd;
	int err = set_options(fd, flags);
	if (err == 0)
		err = et_socket_bind(fd, address, len);
	if (err)
		et_socket_close(fd);
	return err ? err : fd;
}

struct evconnlistener *
evconnlistener_new_bind(struct event_base *base, evconnlistener_cb cb, void *arg, unsigned flags,
                        int backlog, const struct sockaddr *address, int address_len)
{
	evutil_socket_t fd =
		backlog != 0 && address != NULL ? open_bound(flags, address, address_len) : -EINVAL;
	if (et_public_result(fd) < 0)
		return NULL;
	struct evconnlistener *listener = evconnlistener_new(base, cb, arg, flags, backlog, fd);
	if (listener == NULL)
		et_socket_close(fd);
	return listener;
}

void
evconnlistener_free(struct evconnlistener *listener)
{
	et_lock(listener->lock);
	listener->state = FREED;
	stop(listener);
	bool running = listener->running;
	et_unlock(listener->lock);
	if (running)
		return;

	/* The loop may be just about to take the lock. It will find nothing to do. */
	event_del_block(&listener->ready);
	event_del_block(&listener->back_off);
	destroy(listener);
}

int
evconnlistener_enable(struct evconnlistener *listener)
{
	et_lock(listener->lock);
	if (listener->state == DISABLED)
		listener->state = ENABLED;
	int result = listener->state == ENABLED && listener->callback != NULL ? start(listener) : 0;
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
	bool was_waiting_for_one = listener->state == ENABLED && listener->callback == NULL;
	listener->callback = cb;
	listener->arg = arg;
	if (was_waiting_for_one && cb != NULL && start(listener) < 0)
		back_off(listener);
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
