#include <event2/event.h>
#include <event2/http.h>
#include <eventail.h>
#include <stdio.h>

int
main(void)
{
	puts(eventail_version());
	struct event_base *base = event_base_new();
	return base == NULL || evhttp_new(base) == NULL;
}
