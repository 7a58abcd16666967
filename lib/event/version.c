#include <event2/event.h>
#include <eventail.h>

const char *
event_get_version(void)
{
	return LIBEVENT_VERSION;
}

ev_uint32_t
event_get_version_number(void)
{
	return LIBEVENT_VERSION_NUMBER;
}

const char *
eventail_version(void)
{
	return PACKAGE_VERSION;
}
