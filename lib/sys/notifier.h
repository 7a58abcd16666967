/* Notices that a file may have changed: inotify, on Linux. A notifier is a descriptor that becomes
 * readable. A watch is a number from 0 up, and is the same for every path to one file. */
#ifndef ET_SYS_NOTIFIER_H
#define ET_SYS_NOTIFIER_H

#include <stdbool.h>

enum { ET_NO_WATCH = -1 };

enum et_notice {
	ET_NOTICE_WRITTEN, /* The path still names the same file. */
	ET_NOTICE_CHANGED, /* It may name another now. */
	ET_NOTICE_LOST,    /* Some notices were dropped, so any path may have changed. No watch. */
};

typedef void et_notice_fn(void *arg, int watch, enum et_notice notice);

/* The descriptor, or -errno: -ENOSYS where the system has none. Closing it ends its watches. */
int et_notifier_open(void);

/* Watches the file, folder or link that `path` names. ET_NO_WATCH on failure. */
int et_notifier_watch(int notifier, const char *path);

/* The same for the nearest folder above `path` that exists, to hear when `path` appears. */
int et_notifier_watch_parent(int notifier, const char *path);

void et_notifier_unwatch(int notifier, int watch);

/* Whether a watch hears of every write to `path`. On a network, an overlay or /proc it does not. */
bool et_notifier_is_reliable_for(const char *path);

/* Calls `fn` for a batch of the notices that are waiting. */
void et_notifier_read(int notifier, et_notice_fn *fn, void *arg);

#endif
