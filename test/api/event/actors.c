#include "actors.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct actor {
	struct event ev;
	const char *name;
	deed *action;
	bool only_once;
};

struct event *other;

static bool showing_results, showing_times;
static int polls;

void
tell(evutil_socket_t fd, short what, void *name)
{
	char letters[10] = ":", *end = letters + 1, time[24] = "";
	for (int bit = 0; bit < 8; bit++)
		if (what & 1 << bit)
			*end++ = "TRWSPEFC"[bit];
	if (showing_times)
		snprintf(time, sizeof time, "@%lld", (long long)fake_time_elapsed_us() / 1000);
	note("%s%s%s", (char *)name, showing_results ? letters : "", time);
}

static void
act(evutil_socket_t fd, short what, void *arg)
{
	struct actor *self = arg;
	deed *action = self->action;
	tell(fd, what, (void *)self->name);
	if (self->only_once)
		self->action = NULL;
	if (action != NULL)
		action(&self->ev);
}

void
tell_finalized(struct event *ev, void *self)
{
	note("~%s", ((struct actor *)self)->name);
}

struct event *
actor(const char *name, int fd, short what)
{
	static struct actor cast[128];
	static int hired;
	ck_assert_int_lt(hired, COUNT(cast));
	struct actor *self = &cast[hired++];
	self->name = name;
	OK(event_assign(&self->ev, base, fd, what, act, self));
	return &self->ev;
}

struct event *
added(const char *name, int fd, short what, const struct timeval *timeout)
{
	struct event *ev = actor(name, fd, what);
	OK(event_add(ev, timeout));
	return ev;
}

struct event *
timer(const char *name, const struct timeval *timeout)
{
	return added(name, -1, 0, timeout);
}

struct event *
waiting_at(const char *name, int priority)
{
	struct event *ev = actor(name, -1, 0);
	OK(event_priority_set(ev, priority));
	return ev;
}

struct event *
active_at(const char *name, int priority)
{
	struct event *ev = waiting_at(name, priority);
	activate_self(ev);
	return ev;
}

struct event *
always(struct event *ev, deed *action)
{
	((struct actor *)ev)->action = action;
	((struct actor *)ev)->only_once = false;
	return ev;
}

struct event *
at_first(struct event *ev, deed *action)
{
	((struct actor *)always(ev, action))->only_once = true;
	return ev;
}

void
delete_self(struct event *self)
{
	OK(event_del(self));
}

void
delete_other(struct event *self)
{
	delete_self(other);
}

void
activate_self(struct event *self)
{
	event_active(self, EV_READ, 1);
}

void
activate_other(struct event *self)
{
	activate_self(other);
}

void
break_loop(struct event *self)
{
	OK(event_base_loopbreak(base));
}

void
continue_loop(struct event *self)
{
	OK(event_base_loopcontinue(base));
}

void
exit_loop(struct event *self)
{
	OK(event_base_loopexit(base, NULL));
}

void
read_a_byte(struct event *self)
{
	ck_assert_int_eq(read(event_get_fd(self), &(char){ 0 }, 1), 1);
}

void
take_10_ms(struct event *self)
{
	fake_time_advance_us(10000);
}

void
show_results(void)
{
	showing_results = true;
}

void
show_times(void)
{
	showing_times = true;
}

static void
tell_poll(void)
{
	note("|");
}

void
show_polls(void)
{
	added("idle", quiet_socket(NULL), EV_READ, NULL);
	before_each_poll = tell_poll;
}

int
quiet_socket(int *peer)
{
	int fds[2];
	socket_pair(fds);
	if (peer != NULL)
		*peer = fds[1];
	return fds[0];
}

int
readable_socket(int *peer)
{
	int far_end, fd = quiet_socket(&far_end);
	send_text(far_end, "x");
	if (peer != NULL)
		*peer = far_end;
	return fd;
}

void
use_config(struct event_config *config)
{
	base_tear_down();
	base = event_base_new_with_config(config);
	event_config_free(config);
	ck_assert_ptr_nonnull(base);
}

void
use_flags(int flags)
{
	struct event_config *config = event_config_new();
	OK(event_config_set_flag(config, flags));
	use_config(config);
}

bool
method_is(const char *prefix)
{
	return strncmp(event_base_get_method(base), prefix, strlen(prefix)) == 0;
}

bool
has_feature(int feature)
{
	return event_base_get_features(base) & feature;
}

int
count_of(unsigned kinds)
{
	return event_base_get_num_events(base, kinds);
}

int
open_descriptors(void)
{
	int count = 0;
	for (int fd = 0; fd < (ON_WINDOWS ? 2048 : 256); fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

int64_t
microseconds(const struct timeval *time)
{
	return time->tv_sec * INT64_C(1000000) + time->tv_usec;
}

static void
count_poll(void)
{
	if (++polls > 10)
		ck_abort_msg("the loop spins");
}

void
assert_loop_rests(void)
{
	polls = 0;
	before_each_poll = count_poll;
	run_for_ms(20);
	before_each_poll = NULL;
}

void
assert_logged(const char *text, const char *file, int line)
{
	const char *log = logged();
	ck_assert_msg(strstr(log, text), "%s:%d: no \"%s\" in \"%s\"", file, line, text, log);
}

void
assert_exits_with(int code, void (*body)(void))
{
	ck_assert_int_eq(status_of_child(body), W_EXITCODE(code, 0));
}

void
assert_aborts(void (*body)(void))
{
	int status = status_of_child(body);
	ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "status %#x", status);
}
