#include "sys/calendar.h"

struct tm *
et_utc_now(struct tm *now)
{
	return gmtime_r(&(time_t){ time(NULL) }, now);
}
