/**
 * @file eventail.h
 * What Eventail has and no libevent does. All of it is opt-in.
 */
#ifndef EVENTAIL_H_INCLUDED_
#define EVENTAIL_H_INCLUDED_

#include <event2/event.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Eventail's own version, such as "0.1.0". event_get_version() gives the libevent it replaces. */
EVENT2_EXPORT_SYMBOL const char *eventail_version(void);

#ifdef __cplusplus
}
#endif

#endif
