/* The EVENTAIL_* variables, which tune a program that cannot be rebuilt. */
#ifndef ET_EVENT_TUNING_H
#define ET_EVENT_TUNING_H

#include "event/base.h"

/* Applies those of policy, observation and io_uring to a new base. 0 or -ENOMEM. */
int et_tune_from_environment(struct event_base *base);

#endif
