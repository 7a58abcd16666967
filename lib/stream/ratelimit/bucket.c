#include "stream/ratelimit/bucket.h"

#include "sys/alloc.h"
#include "sys/clock.h"

enum {
	MICROSECOND_BITS = 0xfffff, /* A common timeout keeps its tag above them. */
	LONGEST_TICK_S = INT32_MAX,
};

static bool
is_valid(size_t rate, size_t burst)
{
	return rate > 0 && rate <= burst && burst <= EV_RATE_LIMIT_MAX;
}

struct ev_token_bucket_cfg *
ev_token_bucket_cfg_new(size_t read_rate, size_t read_burst, size_t write_rate, size_t write_burst,
                        const struct timeval *tick)
{
	const struct timeval length = tick ? *tick : (struct timeval){ .tv_sec = 1 };
	int64_t seconds = length.tv_sec;
	if (!is_valid(read_rate, read_burst) || !is_valid(write_rate, write_burst) || seconds < 0 ||
	    seconds > LONGEST_TICK_S || length.tv_usec < 0)
		return NULL;
	int64_t ms = seconds * 1000 + (length.tv_usec & MICROSECOND_BITS) / 1000;
	struct ev_token_bucket_cfg *cfg = ms > 0 ? et_malloc(sizeof *cfg) : NULL;
	if (cfg != NULL)
		*cfg = (struct ev_token_bucket_cfg){ .rate = { read_rate, write_rate },
			                             .burst = { read_burst, write_burst },
			                             .tick = length,
			                             .tick_ns = ms * ET_NS_PER_MS };
	return cfg;
}

void
ev_token_bucket_cfg_free(struct ev_token_bucket_cfg *cfg)
{
	et_free(cfg);
}

void
et_buckets_start(struct et_buckets *buckets, const struct ev_token_bucket_cfg *cfg)
{
	for (int direction = 0; direction < ET_DIRECTION_COUNT; direction++)
		buckets->level[direction] = cfg->rate[direction];
}

void
et_buckets_clip(struct et_buckets *buckets, const struct ev_token_bucket_cfg *cfg)
{
	for (int direction = 0; direction < ET_DIRECTION_COUNT; direction++)
		buckets->level[direction] =
			ET_MIN(buckets->level[direction], cfg->burst[direction]);
}

void
et_buckets_refill(struct et_buckets *buckets, const struct ev_token_bucket_cfg *cfg, int64_t now)
{
	if (now - buckets->refilled_at < cfg->tick_ns)
		return;
	uint64_t ticks = (now - buckets->refilled_at) / cfg->tick_ns;
	buckets->refilled_at += (int64_t)ticks * cfg->tick_ns;

	for (int direction = 0; direction < ET_DIRECTION_COUNT; direction++) {
		/* Unsigned, since a debt and a burst together may pass EV_SSIZE_MAX. */
		size_t level = buckets->level[direction], rate = cfg->rate[direction],
		       burst = cfg->burst[direction];
		if (buckets->level[direction] < cfg->burst[direction])
			buckets->level[direction] =
				(burst - level) / ticks < rate ? burst : level + ticks * rate;
	}
}

void
et_buckets_take(struct et_buckets *buckets, enum et_direction direction, ev_ssize_t amount)
{
	if (__builtin_sub_overflow(buckets->level[direction], amount, &buckets->level[direction]))
		buckets->level[direction] = amount < 0 ? EV_SSIZE_MAX : EV_SSIZE_MIN;
}
