#include <event2/event.h>
#include <eventail.h>
#include <stdio.h>

int
main(void)
{
	puts(eventail_version());
	struct event_base *base = event_base_new();
	return base == NULL || event_base_loopexit(base, NULL) != 0 ||
	       event_base_dispatch(base) != 0;
}
