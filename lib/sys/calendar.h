/* The date. */
#ifndef ET_SYS_CALENDAR_H
#define ET_SYS_CALENDAR_H

#include <time.h>

/* Fills in the present date and time in UTC. Returns `now`, or NULL if the year does not fit. */
struct tm *et_utc_now(struct tm *now);

#endif
