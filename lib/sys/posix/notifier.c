#include "sys/notifier.h"

#include <errno.h>

#if defined(HAVE_SYS_INOTIFY_H) && defined(HAVE_LINUX_MAGIC_H)
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "sys/compiler.h"
#include "sys/posix/result.h"

enum {
	ENTRIES = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
	ITSELF = IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF,
};

int
et_notifier_open(void)
{
	return et_or_errno(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
}

int
et_notifier_watch(int notifier, const char *path)
{
	return inotify_add_watch(notifier, path,
	                         ENTRIES | ITSELF | IN_MODIFY | IN_DONT_FOLLOW | IN_MASK_ADD);
}

int
et_notifier_watch_parent(int notifier, const char *path)
{
	char parent[PATH_MAX];
	snprintf(parent, sizeof parent, "%s", path);
	for (char *slash; (slash = strrchr(parent, '/')) != NULL;) {
		*slash = '\0';
		int watch = inotify_add_watch(notifier, slash == parent ? "/" : parent,
		                              ENTRIES | ITSELF | IN_MASK_ADD);
		if (watch >= 0)
			return watch;
	}
	return ET_NO_WATCH;
}

void
et_notifier_unwatch(int notifier, int watch)
{
	inotify_rm_watch(notifier, watch);
}

bool
et_notifier_is_reliable_for(const char *path)
{
	static const uint32_t local[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
		                          F2FS_SUPER_MAGIC, TMPFS_MAGIC,     RAMFS_MAGIC };
	struct statfs system;
	if (statfs(path, &system) < 0)
		return false;
	for (size_t i = 0; i < ET_COUNT(local); i++) {
		if ((uint32_t)system.f_type == local[i])
			return true;
	}
	return false;
}

static enum et_notice
notice_of(uint32_t mask)
{
	if (mask & IN_Q_OVERFLOW)
		return ET_NOTICE_LOST;
	return mask == IN_MODIFY ? ET_NOTICE_WRITTEN : ET_NOTICE_CHANGED;
}

void
et_notifier_read(int notifier, et_notice_fn *fn, void *arg)
{
	_Alignas(struct inotify_event) char events[4096];
	ssize_t len = read(notifier, events, sizeof events);
	for (ssize_t at = 0; at < len;) {
		const struct inotify_event *event = (void *)&events[at];
		fn(arg, event->wd, notice_of(event->mask));
		at += (ssize_t)(sizeof *event + event->len);
	}
}
#else
int
et_notifier_open(void)
{
	return -ENOSYS;
}

int
et_notifier_watch(int notifier, const char *path)
{
	return ET_NO_WATCH;
}

int
et_notifier_watch_parent(int notifier, const char *path)
{
	return ET_NO_WATCH;
}

void
et_notifier_unwatch(int notifier, int watch)
{
}

bool
et_notifier_is_reliable_for(const char *path)
{
	return false;
}

void
et_notifier_read(int notifier, et_notice_fn *fn, void *arg)
{
}
#endif
