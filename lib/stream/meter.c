/* A stream's rate limits: buckets of its own, a place in a group, or both. */
#include <errno.h>

#include "stream/bucket.h"
#include "stream/group.h"
#include "sys/alloc.h"
#include "sys/clock.h"

struct et_meter {
	const struct ev_token_bucket_cfg *cfg; /* The program's. NULL: no buckets of its own. */
	struct et_buckets buckets;
	struct et_member member; /* Its event is also the timer for refills. */
	bool awaiting_tick;
};

static void
refill(struct et_meter *meter)
{
	if (meter->cfg != NULL)
		et_buckets_refill(&meter->buckets, meter->cfg, et_clock_ns(ET_CLOCK_PRECISE));
}

static bool
is_empty(const struct et_meter *meter, enum et_way way)
{
	return meter->cfg != NULL && meter->buckets.level[way] <= 0;
}

static size_t
allowance(const struct et_meter *meter, enum et_way way)
{
	size_t own = meter->cfg ? (size_t)ET_MAX(meter->buckets.level[way], 0) : SIZE_MAX;
	size_t share = meter->member.group ? et_group_share(meter->member.group, way) : SIZE_MAX;
	return ET_MIN(own, share);
}

static void
await_tick_if_empty(struct et_stream *stream)
{
	struct et_meter *meter = stream->meter;
	bool empty = is_empty(meter, ET_READ) || is_empty(meter, ET_WRITE);
	if (empty == meter->awaiting_tick)
		return;
	meter->awaiting_tick = empty;
	if (!empty) {
		event_del_noblock(&meter->member.wake);
	} else if (event_add(&meter->member.wake, &meter->cfg->tick) < 0) {
		meter->awaiting_tick = false;
		et_notify_event(stream, BEV_EVENT_ERROR, errno, true);
	}
}

/* Pauses or resumes both directions to match the buckets. */
static void
settle(struct et_stream *stream)
{
	/* First, because deleting the timer could swallow the group's news. */
	await_tick_if_empty(stream);

	bool may_write = allowance(stream->meter, ET_WRITE) > 0;
	if (may_write && stream->flow[ET_WRITE].paused & ET_PAUSE_RATE)
		stream->descriptor.announce_room = stream->bev.be_ops->on_descriptor;
	et_stream_pause(stream, ET_READ, ET_PAUSE_RATE, allowance(stream->meter, ET_READ) == 0);
	et_stream_pause(stream, ET_WRITE, ET_PAUSE_RATE, !may_write);
}

static void
on_wake(evutil_socket_t fd, short what, void *arg)
{
	struct et_stream *stream = et_stream_enter(arg);
	stream->meter->awaiting_tick = false;
	refill(stream->meter);
	settle(stream);
	et_stream_leave(stream);
}

size_t
et_meter_allowance(struct et_stream *stream, enum et_way way)
{
	refill(stream->meter);
	size_t allowed = allowance(stream->meter, way);
	if (allowed == 0)
		settle(stream);
	return allowed;
}

void
et_meter_charge(struct et_stream *stream, enum et_way way, size_t count)
{
	struct et_meter *meter = stream->meter;
	if (meter->cfg != NULL)
		et_buckets_take(&meter->buckets, way, (ev_ssize_t)count);
	bool dry = meter->member.group && et_group_charge(meter->member.group, way, count);
	if (dry || is_empty(meter, way))
		settle(stream);
}

static void
cancel_wake(struct et_meter *meter)
{
	meter->awaiting_tick = false;
	if (event_get_base(&meter->member.wake) != NULL)
		event_del_noblock(&meter->member.wake);
}

void
et_meter_stop(struct et_stream *stream)
{
	et_group_leave(&stream->meter->member);
	cancel_wake(stream->meter);
	stream->meter->cfg = NULL;
}

void
et_meter_relocate(struct et_stream *stream)
{
	struct et_member *member = &stream->meter->member;
	struct bufferevent_rate_limit_group *group = member->group;
	et_group_leave(member);
	cancel_wake(stream->meter);
	event_base_set(et_stream_base(stream), &member->wake);
	if (group != NULL)
		et_group_join(member, group);
	settle(stream);
}

void
et_meter_free(struct et_meter *meter)
{
	event_debug_unassign(&meter->member.wake);
	et_free(meter);
}

/* NULL if memory ran out, or the stream has retired and so must not start anything. */
static struct et_meter *
need_meter(struct et_stream *stream)
{
	if (stream->references == 0)
		return NULL;
	if (stream->meter == NULL && (stream->meter = et_calloc(1, sizeof *stream->meter)) != NULL)
		event_assign(&stream->meter->member.wake, et_stream_base(stream), -1, EV_FINALIZE,
		             on_wake, stream);
	return stream->meter;
}

static void
configure(struct et_stream *stream, const struct ev_token_bucket_cfg *cfg)
{
	struct et_meter *meter = stream->meter;
	if (cfg == meter->cfg)
		return;
	if (cfg != NULL) {
		if (meter->cfg == NULL)
			et_buckets_start(&meter->buckets, cfg);
		et_buckets_clip(&meter->buckets, cfg);
		int64_t now = et_clock_ns(ET_CLOCK_PRECISE);
		meter->buckets.refilled_at = now - now % cfg->tick_ns;
	}
	meter->cfg = cfg;
	cancel_wake(meter);
	settle(stream);
}

int
bufferevent_set_rate_limit(struct bufferevent *bev, struct ev_token_bucket_cfg *cfg)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	bool ok = cfg == NULL || need_meter(stream) != NULL;
	if (ok && stream->meter != NULL)
		configure(stream, cfg);
	et_stream_leave(stream);
	return ok ? 0 : -1;
}

const struct ev_token_bucket_cfg *
bufferevent_get_token_bucket_cfg(const struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	const struct ev_token_bucket_cfg *cfg = stream->meter ? stream->meter->cfg : NULL;
	et_stream_leave(stream);
	return cfg;
}

static int
set_group(struct bufferevent *bev, struct bufferevent_rate_limit_group *group)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	bool ok = group == NULL || need_meter(stream) != NULL;
	if (ok && stream->meter != NULL && stream->meter->member.group != group) {
		et_group_leave(&stream->meter->member);
		if (group != NULL)
			et_group_join(&stream->meter->member, group);
		settle(stream);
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
	return stream->meter != NULL && stream->meter->cfg != NULL;
}

static ev_ssize_t
get_level(struct bufferevent *bev, enum et_way way)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	ev_ssize_t level = EV_SSIZE_MAX;
	if (has_buckets(stream)) {
		refill(stream->meter);
		level = stream->meter->buckets.level[way];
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
decrement(struct bufferevent *bev, enum et_way way, ev_ssize_t amount)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	bool ok = has_buckets(stream);
	if (ok) {
		refill(stream->meter);
		et_buckets_take(&stream->meter->buckets, way, amount);
		settle(stream);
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
