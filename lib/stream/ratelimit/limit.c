/* A stream's rate limits: buckets of its own, a place in a group, or both. */
#include "stream/ratelimit/bucket.h"
#include "stream/ratelimit/group.h"
#include "sys/alloc.h"
#include "sys/clock.h"

struct et_rate_limit {
	const struct ev_token_bucket_cfg *cfg; /* The program's. NULL: no buckets of its own. */
	struct et_buckets buckets;
	struct et_member member; /* Its event is also the timer for refills. */
	bool awaiting_tick;
};

static void
refill(struct et_rate_limit *rate_limit)
{
	if (rate_limit->cfg != NULL)
		et_buckets_refill(&rate_limit->buckets, rate_limit->cfg,
		                  et_clock_ns(ET_CLOCK_PRECISE));
}

static bool
is_empty(const struct et_rate_limit *rate_limit, enum et_direction direction)
{
	return rate_limit->cfg != NULL && rate_limit->buckets.level[direction] <= 0;
}

static size_t
allowance(const struct et_rate_limit *rate_limit, enum et_direction direction)
{
	size_t own = rate_limit->cfg ? (size_t)ET_MAX(rate_limit->buckets.level[direction], 0)
	                             : SIZE_MAX;
	size_t share = rate_limit->member.group
	                       ? et_group_share(rate_limit->member.group, direction)
	                       : SIZE_MAX;
	return ET_MIN(own, share);
}

static void
await_tick_if_empty(struct et_stream *stream)
{
	struct et_rate_limit *rate_limit = stream->rate_limit;
	bool empty = is_empty(rate_limit, ET_READ) || is_empty(rate_limit, ET_WRITE);
	if (empty == rate_limit->awaiting_tick)
		return;
	rate_limit->awaiting_tick = empty;
	if (!empty) {
		event_del_noblock(&rate_limit->member.wake);
	} else if (event_add(&rate_limit->member.wake, &rate_limit->cfg->tick) < 0) {
		rate_limit->awaiting_tick = false;
		et_notify_event(stream, BEV_EVENT_ERROR, et_socket_error(), true);
	}
}

/* Pauses or resumes both directions to match the buckets. */
static void
apply_limits(struct et_stream *stream)
{
	/* First, because deleting the timer could swallow the group's news. */
	await_tick_if_empty(stream);

	bool may_write = allowance(stream->rate_limit, ET_WRITE) > 0;
	if (may_write && stream->flow[ET_WRITE].paused & ET_PAUSE_RATE)
		et_stream_allow_writing(stream);
	et_stream_pause(stream, ET_READ, ET_PAUSE_RATE,
	                allowance(stream->rate_limit, ET_READ) == 0);
	et_stream_pause(stream, ET_WRITE, ET_PAUSE_RATE, !may_write);
}

static void
on_wake(evutil_socket_t fd, short what, void *arg)
{
	struct et_stream *stream = et_stream_enter(arg);
	stream->rate_limit->awaiting_tick = false;
	refill(stream->rate_limit);
	apply_limits(stream);
	et_stream_leave(stream);
}

size_t
et_rate_limit_allowance(struct et_stream *stream, enum et_direction direction)
{
	refill(stream->rate_limit);
	size_t allowed = allowance(stream->rate_limit, direction);
	if (allowed == 0)
		apply_limits(stream);
	return allowed;
}

void
et_rate_limit_charge(struct et_stream *stream, enum et_direction direction, size_t count)
{
	struct et_rate_limit *rate_limit = stream->rate_limit;
	if (rate_limit->cfg != NULL)
		et_buckets_take(&rate_limit->buckets, direction, (ev_ssize_t)count);
	bool group_is_empty = rate_limit->member.group &&
	                      et_group_charge(rate_limit->member.group, direction, count);
	if (group_is_empty || is_empty(rate_limit, direction))
		apply_limits(stream);
}

static void
cancel_wake(struct et_rate_limit *rate_limit)
{
	rate_limit->awaiting_tick = false;
	if (event_get_base(&rate_limit->member.wake) != NULL)
		event_del_noblock(&rate_limit->member.wake);
}

void
et_rate_limit_stop(struct et_stream *stream)
{
	et_group_leave(&stream->rate_limit->member);
	cancel_wake(stream->rate_limit);
	stream->rate_limit->cfg = NULL;
}

void
et_rate_limit_relocate(struct et_stream *stream)
{
	struct et_member *member = &stream->rate_limit->member;
	struct bufferevent_rate_limit_group *group = member->group;
	et_group_leave(member);
	cancel_wake(stream->rate_limit);
	event_base_set(et_stream_base(stream), &member->wake);
	if (group != NULL)
		et_group_join(member, group);
	apply_limits(stream);
}

void
et_rate_limit_free(struct et_rate_limit *rate_limit)
{
	event_debug_unassign(&rate_limit->member.wake);
	et_free(rate_limit);
}

/* NULL if memory ran out, or the stream has retired and so must not start anything. */
static struct et_rate_limit *
need_rate_limit(struct et_stream *stream)
{
	if (stream->references == 0)
		return NULL;
	if (stream->rate_limit == NULL &&
	    (stream->rate_limit = et_calloc(1, sizeof *stream->rate_limit)) != NULL)
		event_assign(&stream->rate_limit->member.wake, et_stream_base(stream), -1,
		             EV_FINALIZE, on_wake, stream);
	return stream->rate_limit;
}

static void
configure(struct et_stream *stream, const struct ev_token_bucket_cfg *cfg)
{
	struct et_rate_limit *rate_limit = stream->rate_limit;
	if (cfg == rate_limit->cfg)
		return;
	if (cfg != NULL) {
		if (rate_limit->cfg == NULL)
			et_buckets_start(&rate_limit->buckets, cfg);
		et_buckets_clip(&rate_limit->buckets, cfg);
		int64_t now = et_clock_ns(ET_CLOCK_PRECISE);
		rate_limit->buckets.refilled_at = now - now % cfg->tick_ns;
	}
	rate_limit->cfg = cfg;
	cancel_wake(rate_limit);
	apply_limits(stream);
}

int
bufferevent_set_rate_limit(struct bufferevent *bev, struct ev_token_bucket_cfg *cfg)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	bool ok = cfg == NULL || need_rate_limit(stream) != NULL;
	if (ok && stream->rate_limit != NULL)
		configure(stream, cfg);
	et_stream_leave(stream);
	return ok ? 0 : -1;
}

const struct ev_token_bucket_cfg *
bufferevent_get_token_bucket_cfg(const struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	const struct ev_token_bucket_cfg *cfg = stream->rate_limit ? stream->rate_limit->cfg : NULL;
	et_stream_leave(stream);
	return cfg;
}

static int
set_group(struct bufferevent *bev, struct bufferevent_rate_limit_group *group)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	bool ok = group == NULL || need_rate_limit(stream) != NULL;
	if (ok && stream->rate_limit != NULL && stream->rate_limit->member.group != group) {
		et_group_leave(&stream->rate_limit->member);
		if (group != NULL)
			et_group_join(&stream->rate_limit->member, group);
		apply_limits(stream);
	}
	et_stream_leave(stream);
	return ok ? 0 : -1;
}

int
bufferevent_add_to_rate_limit_group(struct bufferevent *bev,
                                    struct bufferevent_rate_limit_group *group)
{
	return set_group(bev, group);
}

int
bufferevent_remove_from_rate_limit_group(struct bufferevent *bev)
{
	return set_group(bev, NULL);
}

static bool
has_buckets(const struct et_stream *stream)
{
	return stream->rate_limit != NULL && stream->rate_limit->cfg != NULL;
}

static ev_ssize_t
get_level(struct bufferevent *bev, enum et_direction direction)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	ev_ssize_t level = EV_SSIZE_MAX;
	if (has_buckets(stream)) {
		refill(stream->rate_limit);
		level = stream->rate_limit->buckets.level[direction];
	}
	et_stream_leave(stream);
	return level;
}

ev_ssize_t
bufferevent_get_read_limit(struct bufferevent *bev)
{
	return get_level(bev, ET_READ);
}

ev_ssize_t
bufferevent_get_write_limit(struct bufferevent *bev)
{
	return get_level(bev, ET_WRITE);
}

static int
decrement(struct bufferevent *bev, enum et_direction direction, ev_ssize_t amount)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	bool ok = has_buckets(stream);
	if (ok) {
		refill(stream->rate_limit);
		et_buckets_take(&stream->rate_limit->buckets, direction, amount);
		apply_limits(stream);
	}
	et_stream_leave(stream);
	return ok ? 0 : -1;
}

int
bufferevent_decrement_read_limit(struct bufferevent *bev, ev_ssize_t amount)
{
	return decrement(bev, ET_READ, amount);
}

int
bufferevent_decrement_write_limit(struct bufferevent *bev, ev_ssize_t amount)
{
	return decrement(bev, ET_WRITE, amount);
}
