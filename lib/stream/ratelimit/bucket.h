/* Token buckets, one for each direction. The caller supplies the time and the lock. */
#ifndef ET_STREAM_RATELIMIT_BUCKET_H
#define ET_STREAM_RATELIMIT_BUCKET_H

#include "stream/stream.h"

struct ev_token_bucket_cfg {
	ev_ssize_t rate[ET_DIRECTION_COUNT], burst[ET_DIRECTION_COUNT];
	struct timeval tick; /* As given, so it may be a common timeout. */
	int64_t tick_ns;
};

struct et_buckets {
	ev_ssize_t level[ET_DIRECTION_COUNT];
	int64_t refilled_at;
};

/* Each starts with one tick's rate. */
void et_buckets_start(struct et_buckets *buckets, const struct ev_token_bucket_cfg *cfg);

void et_buckets_clip(struct et_buckets *buckets, const struct ev_token_bucket_cfg *cfg);
void et_buckets_refill(struct et_buckets *buckets, const struct ev_token_bucket_cfg *cfg,
                       int64_t now);

/* A negative amount refunds. */
void et_buckets_take(struct et_buckets *buckets, enum et_direction direction, ev_ssize_t amount);

#endif
