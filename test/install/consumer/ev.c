#include <ev.h>

static void
on_time(struct ev_loop *loop, ev_timer *timer, int events)
{
	*(int *)timer->data = 0;
}

int
main(void)
{
	int status = 1;
	ev_timer timer;
	ev_timer_init(&timer, on_time, 0, 0);
	timer.data = &status;
	ev_timer_start(EV_DEFAULT, &timer);
	ev_run(EV_DEFAULT, 0);
	return status;
}
