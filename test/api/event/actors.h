/* Events that add their name to the story when they run. They need no freeing. */
#ifndef TEST_API_EVENT_ACTORS_H
#define TEST_API_EVENT_ACTORS_H

#include <sys/queue.h>

#include <event2/event.h>
#include <event2/event_compat.h>
#include <event2/event_struct.h>

#include "support/loop.h"
#include "support/sockets.h"

#define US(us) (&(struct timeval){ (us) / 1000000, (us) % 1000000 })

#define OK(call) ck_assert_int_eq(call, 0)
#define REFUSED(call) ck_assert_int_eq(call, -1)
#define STORY_IS(text) ck_assert_str_eq(story(), text)
#define LOG_HAS(text) assert_logged(text, __FILE__, __LINE__)
#define LOG_IS_EMPTY() ck_assert_str_eq(logged(), "")

/* Runs the loop, and checks what it returned and what happened. */
#define LOOP_GIVES(flags, result, text)                                                            \
	do {                                                                                       \
		int loop_result = event_base_loop(base, flags);                                    \
		STORY_IS(text);                                                                    \
		ck_assert_int_eq(loop_result, result);                                             \
	} while (0)

enum { ONE_TURN = EVLOOP_ONCE | EVLOOP_NONBLOCK };
enum { ANY_STATE = EV_TIMEOUT | EV_READ | EV_WRITE | EV_SIGNAL | EV_CLOSED };

typedef void deed(struct event *self);

/* For the deeds below that involve a second event. */
extern struct event *other;

struct event *actor(const char *name, int fd, short what);
struct event *added(const char *name, int fd, short what, const struct timeval *timeout);
struct event *timer(const char *name, const struct timeval *timeout);
struct event *waiting_at(const char *name, int priority);
struct event *active_at(const char *name, int priority);

/* Has an actor do something in each of its callbacks, or only in the first. */
struct event *always(struct event *ev, deed *action);
struct event *at_first(struct event *ev, deed *action);

deed delete_self, delete_other, activate_self, activate_other, break_loop, continue_loop, exit_loop;
deed read_a_byte, take_10_ms;

/* An event's callback whose argument is a name, and an actor's finalizer, which tells "~name". */
void tell(evutil_socket_t fd, short what, void *name);
void tell_finalized(struct event *ev, void *self);

/* From now on names are followed by ":" and the result's letters (T, R, W, S, E for edge and C). */
void show_results(void);
/* From now on names are followed by "@" and the fake time in milliseconds. */
void show_times(void);
/* From now on each poll is a "|". An idle descriptor forces the polls, and keeps the loop alive. */
void show_polls(void);

/* Sockets. If `peer` is not NULL, it gets the other end. Both are always writable. */
int quiet_socket(int *peer);
int readable_socket(int *peer);

/* Replaces `base`. The first one frees `config`. */
void use_config(struct event_config *config);
void use_flags(int flags);

bool method_is(const char *prefix);
bool has_feature(int feature);
int count_of(unsigned kinds);
int open_descriptors(void);
int64_t microseconds(const struct timeval *time);

/* Sleeps in the loop for 20 ms, and fails if that takes many polls. Needs fake time. */
void assert_loop_rests(void);

void assert_logged(const char *text, const char *file, int line);
void assert_exits_with(int code, void (*body)(void));
void assert_aborts(void (*body)(void));

#endif
