/* Buckets that streams share. A group never takes a member's lock: when it runs empty or recovers
 * it activates each member's event, whose callback then asks. All calls take the group's lock. */
#ifndef ET_STREAM_RATELIMIT_GROUP_H
#define ET_STREAM_RATELIMIT_GROUP_H

#include "stream/stream.h"

struct et_member {
	struct bufferevent_rate_limit_group *group; /* NULL if in none. */
	TAILQ_ENTRY(et_member) link;
	struct event wake;
};

void et_group_join(struct et_member *member, struct bufferevent_rate_limit_group *group);
void et_group_leave(struct et_member *member);

/* What one member may move now; 0 while the group is empty. */
size_t et_group_share(struct bufferevent_rate_limit_group *group, enum et_direction direction);

/* Charges for real I/O. Returns whether the group is now empty. */
bool et_group_charge(struct bufferevent_rate_limit_group *group, enum et_direction direction,
                     size_t count);

#endif
