/* What is wanted of each descriptor, what the poller has been told, and the changes in between. */
#ifndef ET_LOOP_FDTABLE_H
#define ET_LOOP_FDTABLE_H

#include "backends/poller.h"

struct et_fd {
	void *watchers;      /* The front end's list. Slots move, so nothing may point back here. */
	uint32_t generation; /* Of the registration; a report with another is out of date. */
	int next_changed;
	uint16_t tally[3]; /* The front end's too. */
	/* Two whole bytes, since a field across both would stall on a store to either. */
	uint8_t wanted : 5;
	bool changed : 1;
	bool refresh : 1; /* The number may stand for another file now: tell the poller anyway. */
	bool lingers : 1; /* It was left in the poller when no longer wanted. */
	uint8_t : 0, registered : 5;
	bool spent : 1;   /* Silent until its next update: a reported ET_ONESHOT, or a lost file. */
	bool is_file : 1; /* The poller refused it, because it is always ready. */
	bool in_files : 1;
};

/* How the engine reports to a front end, which may queue changes from these calls. */
struct et_fd_handlers {
	void (*ready)(void *owner, struct et_fd *slot, unsigned mask);
	/* A queued change could not be made; `err` is -errno. */
	void (*refused)(void *owner, int fd, int err);
};

/* The engine's own descriptors are registered with the poller but have no slots. */
enum et_own_fd { ET_OWN_WAKEUP, ET_OWN_SIGNALFD, ET_OWN_FDS };

struct et_fdtable {
	struct et_fd *slots;
	int room;
	int watched;                     /* How many slots want something. */
	int first_changed, last_changed; /* -1 if none. */
	int *files;                      /* The slots with in_files set. */
	int file_count, files_room;
	int own[ET_OWN_FDS];

	const struct et_backend *backend; /* `chosen`, unless a stand-in has had to be opened. */
	const struct et_backend *chosen;
	struct et_poller *poller;
	unsigned poller_flags;
	unsigned rebuilds; /* How often the poller has been replaced. */

	bool waiting; /* A thread is in the poller's wait, or about to read its batch. */
	bool changed_while_waiting; /* So a report may be out of date through no fault. */
	bool needs_rebuild;  /* The poller has an entry that cannot be removed, or lacks one. */
	bool delete_at_once; /* This program closes descriptors whose files live on. */
	bool may_linger; /* Put off each removal until a report: a close often does it for free. */
	bool refuses_devices; /* Of what the poller refuses, only regular files may be read. */
	bool keeps_to_files;  /* A rebuild must not hand a closed file's watchers to its number's
	                         next. */

	const struct et_fd_handlers *handlers;
	void *owner;
};

/* Calls that return an int give 0 or -errno. */
int et_fdtable_open(struct et_fdtable *table, const struct et_backend *backend,
                    unsigned poller_flags, const struct et_fd_handlers *handlers, void *owner);
void et_fdtable_close(struct et_fdtable *table);

/* Replaces the poller with a new one that has all the same interest. It needs no spare descriptor.
 * A refused descriptor does not stop the rest; after any other failure, needs_rebuild is set. */
int et_fdtable_rebuild(struct et_fdtable *table);

/* A rebuild that asks nothing of the old poller, and watches whatever each number stands for now.
 */
int et_fdtable_start_afresh(struct et_fdtable *table);

/* Watches one of the engine's descriptors for input. While another thread waits in a poller without
 * live updates, that is left to a rebuild. */
int et_fdtable_watch_own(struct et_fdtable *table, enum et_own_fd which, int fd);

/* Gives `fd` a slot. The calls below are for descriptors that have one. */
int et_fdtable_reserve(struct et_fdtable *table, int fd);

/* Sets what is wanted and refreshes it now, or changes nothing. While another thread waits in a
 * poller without live updates, it is queued. */
int et_fdtable_set(struct et_fdtable *table, int fd, unsigned mask);

/* Passes on the queued change of one descriptor, if that can be done now; or of all. */
void et_fdtable_flush_fd(struct et_fdtable *table, int fd);
void et_fdtable_flush(struct et_fdtable *table);

void et_fdtable_report_files(struct et_fdtable *table);

static inline void
et_fdtable_want(struct et_fdtable *table, struct et_fd *slot, unsigned mask)
{
	table->watched += (mask != 0) - (slot->wanted != 0);
	slot->wanted = mask;
}

/* Sets what is wanted, to be passed on before the next wait. Changes that cancel out cost nothing,
 * unless one of them asks for a refresh. */
static inline void
et_fdtable_queue(struct et_fdtable *table, int fd, unsigned mask, bool refresh)
{
	struct et_fd *slot = &table->slots[fd];
	et_fdtable_want(table, slot, mask);
	if (refresh)
		slot->refresh = true;
	if (slot->changed)
		return;

	slot->changed = true;
	slot->next_changed = -1;
	if (table->first_changed < 0)
		table->first_changed = fd;
	else
		table->slots[table->last_changed].next_changed = fd;
	table->last_changed = fd;
}

/* Hands a report to the front end, unless it is out of date. */
static inline void
et_fdtable_report(struct et_fdtable *table, const struct et_ready *report)
{
	struct et_fd *slot = report->fd < table->room ? &table->slots[report->fd] : NULL;
	if (et_unlikely(slot == NULL || slot->generation != report->generation)) {
		if (!table->changed_while_waiting)
			table->needs_rebuild = table->delete_at_once = true;
		return;
	}
	if (slot->registered & ET_ONESHOT)
		slot->spent = true;
	/* After lingering, or with a refresh queued, this may be news of the number's last file. */
	if (et_unlikely(slot->lingers))
		et_fdtable_queue(table, report->fd, slot->wanted, false);
	else if (et_likely(!slot->refresh || !slot->changed))
		table->handlers->ready(table->owner, slot, report->mask);
}

static inline bool
et_fdtable_has_changes(const struct et_fdtable *table)
{
	return table->first_changed >= 0;
}

#endif
