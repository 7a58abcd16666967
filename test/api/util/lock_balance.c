/* Each call on a shared object takes a lock and gives it back. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/thread.h>

#include "support/locks.h"
#include "support/loop.h"
#include "support/sockets.h"

static void
set_up(void)
{
	count_locks();
	base_set_up_with_fake_time();
}

TEST_FIXTURE(NULL, base_tear_down)

static void
finalize(struct event *ev, void *unused)
{
}

/* A timer, a descriptor, a signal and a common timeout take different paths, as does debug mode. */
TEST_EACH(calls_on_an_event_lock_its_base, 5)
{
	int fds[2];
	if (_i == 4)
		event_enable_debug_mode();
	set_up();
	socket_pair(fds);
	struct event *ev = _i == 1 ? event_new(base, fds[0], EV_READ | EV_PERSIST, do_nothing, NULL)
	                   : _i == 2 ? evsignal_new(base, SIGUSR1, do_nothing, NULL)
	                             : evtimer_new(base, do_nothing, NULL);
	struct timeval delay = _i == 3 ? *event_base_init_common_timeout(base, MS(50)) : *MS(50);
	LOCKS(event_add(ev, &delay));
	LOCKS(event_add(ev, &delay));
	LOCKS(event_pending(ev, EV_TIMEOUT, NULL));
	LOCKS(event_active(ev, EV_READ, 1));
	LOCKS(event_active(ev, EV_WRITE, 1));
	LOCKS(event_base_loop(base, EVLOOP_NONBLOCK));
	LOCKS(event_remove_timer(ev));
	LOCKS(event_del(ev));
	LOCKS(event_active(ev, EV_READ, 1));
	LOCKS(event_del_noblock(ev));
	LOCKS(event_del_block(ev));
	LOCKS(event_free_finalize(0, ev, finalize));
	LOCKS(event_base_dispatch(base));
}
END_TEST

static int
visit(const struct event_base *owner, const struct event *ev, void *unused)
{
	return 0;
}

TEST(calls_on_a_base_lock_it)
{
	struct timeval now;
	set_up();
	LOCKS(event_base_priority_init(base, 3));
	LOCKS(event_base_init_common_timeout(base, MS(5)));
	LOCKS(event_base_once(base, -1, EV_TIMEOUT, do_nothing, NULL, MS(1)));
	LOCKS(event_base_once(base, -1, EV_TIMEOUT, do_nothing, NULL, NULL));
	LOCKS(event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED));
	LOCKS(event_base_get_max_events(base, EVENT_BASE_COUNT_ADDED, 1));
	LOCKS(event_base_foreach_event(base, visit, NULL));
	LOCKS(event_base_active_by_fd(base, STDIN_FILENO, EV_READ));
	LOCKS(event_base_active_by_signal(base, SIGUSR1));
	LOCKS(event_base_gettimeofday_cached(base, &now));
	LOCKS(event_base_update_cache_time(base));
	LOCKS(evthread_make_base_notifiable(base));
	LOCKS(event_base_loopbreak(base));
	LOCKS(event_base_loopcontinue(base));
	LOCKS(event_base_loopexit(base, MS(1)));
	LOCKS(event_reinit(base));
	LOCKS(event_base_dispatch(base));
}
END_TEST

static void
ignore_change(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *unused)
{
}

TEST(calls_on_a_buffer_lock_it)
{
	char bytes[16];
	int fds[2];
	struct evbuffer_iovec vector;
	struct evbuffer_ptr at;
	set_up();
	struct evbuffer *buffer = evbuffer_new(), *other = evbuffer_new();
	socket_pair(fds);
	ck_assert_int_eq(evbuffer_enable_locking(buffer, NULL), 0);
	LOCKS(evbuffer_add(buffer, "one\ntwo\n", 8));
	LOCKS(evbuffer_add_printf(buffer, "%200d", 3));
	LOCKS(evbuffer_prepend(buffer, "0", 1));
	LOCKS(evbuffer_add_reference(buffer, "four", 4, NULL, NULL));
	LOCKS(evbuffer_expand(buffer, 5000));
	LOCKS(evbuffer_reserve_space(buffer, 10, &vector, 1));
	vector.iov_len = 0;
	LOCKS(evbuffer_commit_space(buffer, &vector, 1));
	LOCKS(evbuffer_get_length(buffer));
	LOCKS(evbuffer_get_contiguous_space(buffer));
	LOCKS(evbuffer_peek(buffer, 1, NULL, &vector, 1));
	LOCKS(evbuffer_ptr_set(buffer, &at, 1, EVBUFFER_PTR_SET));
	LOCKS(evbuffer_search(buffer, "two", 3, NULL));
	LOCKS(evbuffer_search_eol(buffer, NULL, NULL, EVBUFFER_EOL_LF));
	LOCKS(evbuffer_copyout(buffer, bytes, 4));
	LOCKS(evbuffer_copyout_from(buffer, &at, bytes, 4));
	LOCKS(evbuffer_pullup(buffer, -1));
	LOCKS(free(evbuffer_readln(buffer, NULL, EVBUFFER_EOL_LF)));
	LOCKS(evbuffer_remove(buffer, bytes, 2));
	LOCKS(evbuffer_drain(buffer, 2));
	LOCKS(evbuffer_write_atmost(buffer, fds[0], 10));
	LOCKS(evbuffer_read(buffer, fds[1], -1));
	LOCKS(evbuffer_remove_buffer(buffer, other, 5));
	LOCKS(evbuffer_prepend_buffer(buffer, other));
	LOCKS(evbuffer_add_buffer(other, buffer));
	LOCKS(evbuffer_add_buffer(buffer, other));
	LOCKS(evbuffer_freeze(buffer, 0));
	LOCKS(evbuffer_add(buffer, "refused", 7));
	LOCKS(evbuffer_unfreeze(buffer, 0));
	LOCKS(evbuffer_add_cb(buffer, ignore_change, NULL));
	LOCKS(evbuffer_remove_cb(buffer, ignore_change, NULL));
	LOCKS(evbuffer_free(buffer));
	evbuffer_free(other);
}
END_TEST

TEST(calls_on_a_bufferevent_lock_it)
{
	int fds[2];
	socket_pair(fds);
	set_up();
	struct ev_token_bucket_cfg *rate = ev_token_bucket_cfg_new(100, 100, 100, 100, NULL);
	struct bufferevent_rate_limit_group *group = bufferevent_rate_limit_group_new(base, rate);
	struct bufferevent *bev = bufferevent_socket_new(base, -1, BEV_OPT_THREADSAFE);
	LOCKS(bufferevent_setfd(bev, fds[0]));
	LOCKS(bufferevent_getfd(bev));
	LOCKS(bufferevent_setcb(bev, NULL, NULL, NULL, NULL));
	LOCKS(bufferevent_getcb(bev, NULL, NULL, NULL, NULL));
	LOCKS(bufferevent_priority_set(bev, 0));
	LOCKS(bufferevent_enable(bev, EV_READ));
	LOCKS(bufferevent_get_enabled(bev));
	LOCKS(bufferevent_set_timeouts(bev, MS(10), MS(10)));
	LOCKS(bufferevent_setwatermark(bev, EV_READ, 1, 100));
	LOCKS(bufferevent_getwatermark(bev, EV_READ, NULL, NULL));
	LOCKS(bufferevent_set_max_single_read(bev, 50));
	LOCKS(bufferevent_set_max_single_write(bev, 50));
	LOCKS(bufferevent_set_rate_limit(bev, rate));
	LOCKS(bufferevent_add_to_rate_limit_group(bev, group));
	LOCKS(bufferevent_get_max_to_read(bev));
	LOCKS(bufferevent_get_write_limit(bev));
	LOCKS(bufferevent_decrement_read_limit(bev, 1));
	LOCKS(bufferevent_rate_limit_group_decrement_write(group, 1));
	LOCKS(bufferevent_rate_limit_group_set_cfg(group, rate));
	LOCKS(bufferevent_write(bev, "out", 3));
	send_text(fds[1], "in");
	LOCKS(event_base_loop(base, EVLOOP_NONBLOCK));
	LOCKS(bufferevent_read(bev, &(char){ 0 }, 1));
	LOCKS(bufferevent_flush(bev, EV_WRITE, BEV_FLUSH));
	LOCKS(bufferevent_trigger(bev, EV_READ, 0));
	LOCKS(bufferevent_trigger_event(bev, BEV_EVENT_EOF, 0));
	LOCKS(bufferevent_disable(bev, EV_READ));
	LOCKS(bufferevent_remove_from_rate_limit_group(bev));
	LOCKS(bufferevent_free(bev));
	LOCKS(event_base_loop(base, EVLOOP_NONBLOCK));
	LOCKS(bufferevent_rate_limit_group_free(group));
	ev_token_bucket_cfg_free(rate);
}
END_TEST
