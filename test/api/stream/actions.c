#include "actions.h"

static struct ev_token_bucket_cfg *rates;
static struct bufferevent_rate_limit_group *group;

struct bufferevent *
bottom_of(struct bufferevent *stream)
{
	while (bufferevent_get_underlying(stream) != NULL)
		stream = bufferevent_get_underlying(stream);
	return stream;
}

static void
stop_and_start(struct bufferevent *stream)
{
	short enabled = bufferevent_get_enabled(stream);
	bufferevent_disable(stream, EV_READ | EV_WRITE);
	bufferevent_enable(stream, enabled);
}

static void
set_the_same_descriptor(struct bufferevent *stream)
{
	bufferevent_setfd(stream, bufferevent_getfd(stream));
}

static void
replace_the_descriptor(struct bufferevent *stream)
{
	int fd = bufferevent_getfd(stream);
	if (fd >= 0)
		bufferevent_replacefd(stream, dup(fd));
}

static void
lower_the_marks(struct bufferevent *stream)
{
	bufferevent_setwatermark(stream, EV_READ, 0, 700);
	bufferevent_setwatermark(bottom_of(stream), EV_READ | EV_WRITE, 0, 900);
}

static void
lift_the_limits(struct bufferevent *stream)
{
	struct bufferevent *bottom = bottom_of(stream);
	bufferevent_setwatermark(stream, EV_READ, 0, 0);
	bufferevent_set_max_single_read(bottom, 0);
	bufferevent_set_max_single_write(bottom, 0);
	bufferevent_set_rate_limit(bottom, NULL);
	bufferevent_remove_from_rate_limit_group(bottom);
}

static void
change_the_timeouts(struct bufferevent *stream)
{
	bufferevent_set_timeouts(stream, NULL, MS(600000));
}

static struct ev_token_bucket_cfg *
low_rates(void)
{
	if (rates == NULL)
		rates = ev_token_bucket_cfg_new(1000, 1000, 1000, 1000, MS(5));
	return rates;
}

static void
limit_the_rate(struct bufferevent *stream)
{
	bufferevent_set_rate_limit(bottom_of(stream), low_rates());
}

static void
join_a_group(struct bufferevent *stream)
{
	if (group == NULL)
		group = bufferevent_rate_limit_group_new(base, low_rates());
	bufferevent_add_to_rate_limit_group(bottom_of(stream), group);
}

static void
change_the_priority(struct bufferevent *stream)
{
	struct bufferevent *bottom = bottom_of(stream);
	bufferevent_lock(bottom);
	bufferevent_priority_set(bottom, !bufferevent_get_priority(bottom));
	bufferevent_unlock(bottom);
}

/* A flush runs no read callback: the program is to look for itself. */
static void
flush_both_ways(struct bufferevent *stream)
{
	bufferevent_flush(stream, EV_READ | EV_WRITE, BEV_FLUSH);
	bufferevent_trigger(stream, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
}

static void
trigger_now(struct bufferevent *stream)
{
	bufferevent_trigger(stream, EV_READ | EV_WRITE, BEV_TRIG_IGNORE_WATERMARKS);
}

static void
trigger_later(struct bufferevent *stream)
{
	bufferevent_trigger(stream, EV_READ | EV_WRITE, BEV_TRIG_DEFER_CALLBACKS);
}

void (*const adjustments[ADJUSTMENTS])(struct bufferevent *stream) = {
	stop_and_start,
	set_the_same_descriptor,
	replace_the_descriptor,
	lower_the_marks,
	lift_the_limits,
	change_the_timeouts,
	limit_the_rate,
	join_a_group,
	change_the_priority,
	flush_both_ways,
	trigger_now,
	trigger_later,
};

void
forget_adjustments(void)
{
	if (group != NULL)
		bufferevent_rate_limit_group_free(group);
	ev_token_bucket_cfg_free(rates);
	group = NULL;
	rates = NULL;
}
