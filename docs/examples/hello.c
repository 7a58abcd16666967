#include <event2/event.h>
#include <stdio.h>

static void
greet(evutil_socket_t fd, short what, void *name)
{
	printf("Hello, %s\n", (char *)name);
}

int
main(void)
{
	struct event_base *base = event_base_new();
	struct event *timer = base ? evtimer_new(base, greet, "world") : NULL;
	if (timer == NULL || evtimer_add(timer, &(struct timeval){ .tv_usec = 250000 }) != 0)
		return 1;
	event_base_dispatch(base); /* Returns when nothing is left to wait for. */
	event_free(timer);
	event_base_free(base);
	return 0;
}
