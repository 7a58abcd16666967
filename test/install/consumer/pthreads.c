#include <event2/event.h>
#include <event2/thread.h>
#include <eventail.h>
#include <stdio.h>

int
main(void)
{
	puts(eventail_version());
	return evthread_use_pthreads() != 0 || event_base_new() == NULL;
}
