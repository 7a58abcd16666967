/* Linux cancels a timerfd when the date is set, so the alarm is one that is a year away. */
#include "sys/date_alarm.h"

#include <errno.h>

#ifdef HAVE_SYS_TIMERFD_H
#include <sys/timerfd.h>

#include "sys/clock.h"

void
et_date_alarm_reset(int fd)
{
	time_t now = (time_t)(et_clock_ns(ET_CLOCK_WALL) / ET_NS_PER_S);
	struct itimerspec distant = { .it_value.tv_sec = now + 365 * 86400 };
	timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &distant, NULL);
}

int
et_date_alarm_open(void)
{
	int fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	if (fd < 0)
		return -errno;
	et_date_alarm_reset(fd);
	return fd;
}
#else
void
et_date_alarm_reset(int fd)
{
}

int
et_date_alarm_open(void)
{
	return -ENOSYS;
}
#endif
