/* What a base is made from: the program's wishes and the environment's. */
#ifndef ET_EVENT_CONFIG_H
#define ET_EVENT_CONFIG_H

#include "backends/poller.h"

/* When the loop leaves a level unfinished in order to poll. */
struct et_dispatch_limit {
	int min_priority; /* More urgent levels have no limit. */
	int callbacks;
	int64_t interval_us; /* Negative: none. */
};

struct event_config {
	int flags;
	int required_features;
	unsigned avoided; /* A bit for each index in et_backends. */
	struct et_dispatch_limit limit;
};

/* `config`, or the defaults for NULL, with the environment applied. */
struct event_config et_config_resolve(const struct event_config *config);

bool et_config_allows(const struct event_config *config, int backend_index);

#endif
