/**
 * @file event2/watch.h
 * Callbacks just before and just after each poll of a base, as in libevent 2.2.
 *
 * Watchers run in the order they were made, with the base unlocked. They do not keep the loop
 * running. A callback may free any watcher, its own included.
 */
#ifndef EVENT2_WATCH_H_INCLUDED_
#define EVENT2_WATCH_H_INCLUDED_

#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

/** This header's calls exist. */
#define EVENTAIL_HAVE_WATCH 1

struct event_base;
struct timeval;

/** A prepare or check watcher. */
struct evwatch;
/** What is known of the coming poll. It lasts for one callback. */
struct evwatch_prepare_cb_info;
/** What is known of the poll that has ended: nothing so far. */
struct evwatch_check_cb_info;

/** Runs before a poll. Timers that it adds and events that it activates shorten that poll. */
typedef void (*evwatch_prepare_cb)(struct evwatch *watcher,
                                   const struct evwatch_prepare_cb_info *info, void *arg);

/** Runs after a poll, with the cached time fresh, before timers expire and before any callback. */
typedef void (*evwatch_check_cb)(struct evwatch *watcher, const struct evwatch_check_cb_info *info,
                                 void *arg);

/** Starts a prepare watcher. NULL if memory ran out. */
EVENT2_EXPORT_SYMBOL struct evwatch *evwatch_prepare_new(struct event_base *base,
                                                         evwatch_prepare_cb callback, void *arg);

/** Starts a check watcher. NULL if memory ran out. */
EVENT2_EXPORT_SYMBOL struct evwatch *evwatch_check_new(struct event_base *base,
                                                       evwatch_check_cb callback, void *arg);

/** The base that it watches. */
EVENT2_EXPORT_SYMBOL struct event_base *evwatch_base(struct evwatch *watcher);

/** Stops and frees it. event_base_free() does this for those that remain. */
EVENT2_EXPORT_SYMBOL void evwatch_free(struct evwatch *watcher);

/** Stores how long the coming poll may last and returns 1, or returns 0 if it has no limit. */
EVENT2_EXPORT_SYMBOL int evwatch_prepare_get_timeout(const struct evwatch_prepare_cb_info *info,
                                                     struct timeval *timeout);

#ifdef __cplusplus
}
#endif

#endif
