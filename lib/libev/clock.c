/* The loop's two times. Each turn reads the monotonic clock, and works the date out from it. */
#include "libev/deadline.h"
#include "sys/date_alarm.h"

#define DATE_LIFETIME 0.5 /* How long the date is worked out before it is read again. */
#define LEAST_JUMP 1.0    /* A smaller correction is drift, which moves no periodic. */

static ev_tstamp
seconds_on(enum et_clock clock)
{
	return (ev_tstamp)et_clock_ns(clock) * 1e-9;
}

ev_tstamp
ev_time(void)
{
	return seconds_on(ET_CLOCK_WALL);
}

void
ev_sleep(ev_tstamp delay)
{
	if (delay > 0) {
		int64_t ns = (int64_t)(ET_MIN(delay, INT32_MAX) * 1e9);
		et_sleep_ns(ns);
	}
}

/* A clock's reading is never beyond ET_EV_FARTHEST, so its key needs no clamping. */
static void
set_times(struct ev_loop *loop, ev_tstamp uptime)
{
	loop->uptime = uptime;
	loop->date = uptime + loop->date_offset;
	loop->uptime_key = (int64_t)(loop->uptime * ET_EV_TICKS_PER_S);
	loop->date_key = (int64_t)(loop->date * ET_EV_TICKS_PER_S);
}

/* The date is read first, so that a delay between the two makes no periodic early. */
void
et_ev_clock_init(struct ev_loop *loop)
{
	ev_tstamp date = ev_time();
	loop->date_read_at = seconds_on(ET_CLOCK_PRECISE);
	loop->date_offset = date - loop->date_read_at;
	set_times(loop, loop->date_read_at);
}

static void
read_date(struct ev_loop *loop)
{
	ev_tstamp old_offset = loop->date_offset;
	et_ev_clock_init(loop);
	if (fabs(loop->date_offset - old_offset) >= LEAST_JUMP)
		et_ev_periodics_reschedule(loop);
}

void
et_ev_clock_update(struct ev_loop *loop)
{
	set_times(loop, seconds_on(ET_CLOCK_PRECISE));
	if (et_unlikely(loop->uptime - loop->date_read_at >= DATE_LIFETIME))
		read_date(loop);
}

ev_tstamp
ev_now(struct ev_loop *loop)
{
	return loop->date;
}

void
ev_now_update(struct ev_loop *loop)
{
	et_ev_clock_update(loop);
}

void
ev_suspend(struct ev_loop *loop)
{
	et_ev_clock_update(loop);
}

void
ev_resume(struct ev_loop *loop)
{
	ev_tstamp suspended_at = loop->uptime;
	et_ev_clock_update(loop);
	et_ev_timers_postpone(loop, loop->uptime - suspended_at);
	et_ev_periodics_reschedule(loop);
}

static void
on_date_set(struct ev_loop *loop, ev_io *alarm, int events)
{
	if (alarm->active)
		et_date_alarm_reset(alarm->fd);
	read_date(loop);
}

/* Without it a jump is still noticed, at the next turn. */
void
et_ev_clock_open_alarm(struct ev_loop *loop)
{
	if (loop->flags & EVFLAG_NOTIMERFD)
		return;
	int fd = et_date_alarm_open();
	if (fd >= 0)
		et_ev_own_fd_open(loop, &loop->date_alarm, fd, on_date_set);
}
