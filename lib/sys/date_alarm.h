/* A descriptor that becomes readable when someone sets the date. */
#ifndef ET_SYS_DATE_ALARM_H
#define ET_SYS_DATE_ALARM_H

/* The descriptor, or -errno: -ENOSYS where the system has no such thing. */
int et_date_alarm_open(void);

/* Makes it unreadable until the date is set again. */
void et_date_alarm_reset(int fd);

#endif
