/* The process's timeline file. Any thread may call these. */
#ifndef ET_EVENT_OBSERVE_TIMELINE_H
#define ET_EVENT_OBSERVE_TIMELINE_H

#include "event/observe/observer.h"

enum { ET_DEFAULT_TRACE_MIB = 64 };

void et_timeline_run(struct et_observer *observer, const struct et_run *run);
void et_timeline_job(struct et_observer *observer, const struct et_job *job, int64_t waited);
void et_timeline_poll(struct et_observer *observer, int64_t began, int64_t ended);

/* Brings the file up to date, as a loop does before it sleeps. */
void et_timeline_flush(void);

/* A base has stopped tracing. */
void et_timeline_leave(void);

void et_timeline_shut_down(void);

#endif
