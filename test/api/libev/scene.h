/* A libev loop for each test, and watchers that tell their story. */
#ifndef TEST_API_LIBEV_SCENE_H
#define TEST_API_LIBEV_SCENE_H

#include <ev.h>
#include <event2/event-config.h>

#include "support/fake_time.h"
#include "support/sockets.h"
#include "support/story.h"
#include "support/test.h"

/* Sets up a watcher of any type to note "name", or "name:events" in hex, when it runs. */
#define NAMED(watcher, name) prepare_watcher(watcher, name, note_name)
#define NAMED_WITH_EVENTS(watcher, name) prepare_watcher(watcher, name, note_events)

#define ASSERT_STORY(expected) ck_assert_str_eq(story(), expected)

/* A poll's timeout is in whole milliseconds. */
#define ASSERT_NEAR(seconds, expected) ck_assert_double_eq_tol(seconds, expected, 0.005)

/* The default loop. */
extern struct ev_loop *the_loop;

void scene_set_up(void);
void scene_set_up_with_fake_time(void);
void scene_tear_down(void);

typedef void any_callback(struct ev_loop *loop, ev_watcher *watcher, int events);
any_callback note_name, note_events;
void prepare_watcher(void *watcher, const char *name, any_callback *callback);

/* One turn that does not sleep. */
void turn(void);

/* Runs turns until something has been noted, and returns the story. */
const char *next_story(void);

/* Fake seconds. */
double elapsed(void);
void let_pass(double seconds);

/* Whether `body`, run in a child, aborts. */
bool aborts(void (*body)(void));

/* For ev_set_allocator. It refuses one request, after granting `allowance` of them. */
void *counting_allocator(void *block, long size);
extern long blocks_in_use, allowance;

#endif
