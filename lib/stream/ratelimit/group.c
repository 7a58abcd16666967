/* A rate-limit group: buckets that a timer refills, shared evenly among its members. */
#include "stream/ratelimit/group.h"

#include "stream/ratelimit/bucket.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "sys/log.h"

enum { DEFAULT_MIN_SHARE = 64 };

struct bufferevent_rate_limit_group {
	struct et_lock *lock;
	struct ev_token_bucket_cfg cfg;
	struct et_buckets buckets;
	bool empty[ET_DIRECTION_COUNT];
	uint64_t total[ET_DIRECTION_COUNT];
	size_t min_share; /* As asked for; see least_share. */
	TAILQ_HEAD(, et_member) members;
	size_t member_count;
	struct event tick;
	uint32_t rotation; /* Where the next waking starts, as a fraction of the members. */
};

static ev_ssize_t
least_share(const struct bufferevent_rate_limit_group *group)
{
	size_t rate = ET_MIN(group->cfg.rate[ET_READ], group->cfg.rate[ET_WRITE]);
	return (ev_ssize_t)ET_MAX(ET_MIN(group->min_share, rate), 1);
}

/* Whoever hears first gets the tokens, so the first must vary. Steps of the golden ratio spread
 * evenly, and fall into no rhythm with the traffic. */
static void
wake_members(struct bufferevent_rate_limit_group *group)
{
	if (group->member_count == 0)
		return;
	struct et_member *member = TAILQ_FIRST(&group->members);
	group->rotation += UINT32_C(0x9e3779b9);
	for (size_t skip = (uint64_t)group->rotation * group->member_count >> 32; skip > 0; skip--)
		member = TAILQ_NEXT(member, link);

	for (size_t i = 0; i < group->member_count; i++) {
		event_active(&member->wake, EV_READ, 1);
		member = TAILQ_NEXT(member, link);
		if (member == NULL)
			member = TAILQ_FIRST(&group->members);
	}
}

static void
set_empty(struct bufferevent_rate_limit_group *group, enum et_direction direction, bool empty)
{
	if (group->empty[direction] != empty) {
		group->empty[direction] = empty;
		wake_members(group);
	}
}

static void
on_tick(evutil_socket_t fd, short what, void *arg)
{
	struct bufferevent_rate_limit_group *group = arg;
	et_lock(group->lock);
	et_buckets_refill(&group->buckets, &group->cfg, et_clock_ns(ET_CLOCK_PRECISE));
	for (int direction = 0; direction < ET_DIRECTION_COUNT; direction++) {
		if (group->buckets.level[direction] >= least_share(group))
			set_empty(group, direction, false);
	}
	et_unlock(group->lock);
}

static int
start_ticking(struct bufferevent_rate_limit_group *group)
{
	/* Refills fall due between the timer's beats, so a beat may come early or late. */
	group->buckets.refilled_at = et_clock_ns(ET_CLOCK_PRECISE) - group->cfg.tick_ns / 2;
	return event_add(&group->tick, &group->cfg.tick);
}

struct bufferevent_rate_limit_group *
bufferevent_rate_limit_group_new(struct event_base *base, const struct ev_token_bucket_cfg *cfg)
{
	struct bufferevent_rate_limit_group *group = cfg ? et_calloc(1, sizeof *group) : NULL;
	if (group == NULL)
		return NULL;
	group->cfg = *cfg;
	group->min_share = DEFAULT_MIN_SHARE;
	TAILQ_INIT(&group->members);
	et_buckets_start(&group->buckets, cfg);
	event_assign(&group->tick, base, -1, EV_PERSIST, on_tick, group);

	if ((et_locks_available() && (group->lock = et_lock_new(ET_LOCK_SIMPLE)) == NULL) ||
	    start_ticking(group) < 0) {
		bufferevent_rate_limit_group_free(group);
		return NULL;
	}
	return group;
}

void
bufferevent_rate_limit_group_free(struct bufferevent_rate_limit_group *group)
{
	/* It waits for a tick in progress, so the lock must not be held. */
	event_del(&group->tick);
	et_lock(group->lock);
	size_t members = group->member_count;
	et_unlock(group->lock);
	if (members > 0)
		et_fatal(ET_ABORT, "a rate-limit group was freed with %zu members left", members);

	event_debug_unassign(&group->tick);
	et_lock_free(group->lock);
	et_free(group);
}

int
bufferevent_rate_limit_group_set_cfg(struct bufferevent_rate_limit_group *group,
                                     const struct ev_token_bucket_cfg *cfg)
{
	if (group == NULL || cfg == NULL)
		return -1;
	et_lock(group->lock);
	bool same_tick = group->cfg.tick_ns == cfg->tick_ns;
	group->cfg = *cfg;
	et_buckets_clip(&group->buckets, cfg);
	int result = same_tick ? 0 : start_ticking(group);
	et_unlock(group->lock);
	return result;
}

int
bufferevent_rate_limit_group_set_min_share(struct bufferevent_rate_limit_group *group, size_t share)
{
	if (share > EV_SSIZE_MAX)
		return -1;
	et_lock(group->lock);
	group->min_share = share;
	et_unlock(group->lock);
	return 0;
}

void
et_group_join(struct et_member *member, struct bufferevent_rate_limit_group *group)
{
	member->group = group;
	et_lock(group->lock);
	TAILQ_INSERT_TAIL(&group->members, member, link);
	group->member_count++;
	et_unlock(group->lock);
}

void
et_group_leave(struct et_member *member)
{
	struct bufferevent_rate_limit_group *group = member->group;
	if (group == NULL)
		return;
	member->group = NULL;
	et_lock(group->lock);
	TAILQ_REMOVE(&group->members, member, link);
	group->member_count--;
	et_unlock(group->lock);
}

size_t
et_group_share(struct bufferevent_rate_limit_group *group, enum et_direction direction)
{
	et_lock(group->lock);
	ev_ssize_t even_share = group->buckets.level[direction] / (ev_ssize_t)group->member_count;
	size_t share = group->empty[direction] ? 0 : ET_MAX(even_share, least_share(group));
	et_unlock(group->lock);
	return share;
}

static bool
take(struct bufferevent_rate_limit_group *group, enum et_direction direction, ev_ssize_t amount,
     bool is_io)
{
	et_lock(group->lock);
	et_buckets_take(&group->buckets, direction, amount);
	if (is_io)
		group->total[direction] += amount;
	bool empty = group->buckets.level[direction] <= 0;
	set_empty(group, direction, empty);
	et_unlock(group->lock);
	return empty;
}

bool
et_group_charge(struct bufferevent_rate_limit_group *group, enum et_direction direction,
                size_t count)
{
	return take(group, direction, (ev_ssize_t)count, true);
}

int
bufferevent_rate_limit_group_decrement_read(struct bufferevent_rate_limit_group *group,
                                            ev_ssize_t amount)
{
	take(group, ET_READ, amount, false);
	return 0;
}

int
bufferevent_rate_limit_group_decrement_write(struct bufferevent_rate_limit_group *group,
                                             ev_ssize_t amount)
{
	take(group, ET_WRITE, amount, false);
	return 0;
}

static ev_ssize_t
get_level(struct bufferevent_rate_limit_group *group, enum et_direction direction)
{
	et_lock(group->lock);
	ev_ssize_t level = group->buckets.level[direction];
	et_unlock(group->lock);
	return level;
}

ev_ssize_t
bufferevent_rate_limit_group_get_read_limit(struct bufferevent_rate_limit_group *group)
{
	return get_level(group, ET_READ);
}

ev_ssize_t
bufferevent_rate_limit_group_get_write_limit(struct bufferevent_rate_limit_group *group)
{
	return get_level(group, ET_WRITE);
}

void
bufferevent_rate_limit_group_get_totals(struct bufferevent_rate_limit_group *group,
                                        ev_uint64_t *total_read, ev_uint64_t *total_written)
{
	et_lock(group->lock);
	if (total_read != NULL)
		*total_read = group->total[ET_READ];
	if (total_written != NULL)
		*total_written = group->total[ET_WRITE];
	et_unlock(group->lock);
}

void
bufferevent_rate_limit_group_reset_totals(struct bufferevent_rate_limit_group *group)
{
	et_lock(group->lock);
	group->total[ET_READ] = group->total[ET_WRITE] = 0;
	et_unlock(group->lock);
}
