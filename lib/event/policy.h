/* The scheduling policies that a program can ask for. */
#ifndef ET_EVENT_POLICY_H
#define ET_EVENT_POLICY_H

#include "event/base.h"

/* `patience` is in turns, and 0 for the default. 0 or -errno. */
int et_policy_set(struct event_base *base, enum eventail_policy policy, unsigned patience);

/* et_process_active for a base that has a policy or is observed. */
bool et_policy_process_active(struct event_base *base);

#endif
