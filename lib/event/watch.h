/* Prepare and check watchers, as the loop calls them. */
#ifndef ET_EVENT_WATCH_H
#define ET_EVENT_WATCH_H

#include "event/base.h"

/* `wait_us` is how long the poll is set to last, or negative for no limit. */
void et_watchers_prepare(struct event_base *base, int64_t wait_us);
void et_watchers_check(struct event_base *base);
void et_watchers_free_all(struct event_base *base);

#endif
