/* The descriptor table: what is wanted of each descriptor, what the poller has been told, and the
 * changes in between.
 *
 * Changes are queued and passed on before the next wait, so those that cancel out cost nothing.
 * A slot's state says what the poller holds for it:
 *
 *   ABSENT --add--> ARMED --remove--> ABSENT
 *                   ARMED --one-shot report, or its file is found closed--> DISARMED
 *                   ARMED --no longer wanted, under ET_REMOVE_ON_REPORT--> UNWANTED
 *   ABSENT --add, refused as a regular file--> ALWAYS_READY
 *
 * From any state, the next update of the poller leads to ABSENT, ARMED or ALWAYS_READY.
 *
 * A program may close a descriptor without telling us. If a duplicate keeps the file alive, epoll
 * keeps an entry that can no longer be removed. So each update raises the slot's generation, which
 * reports carry; one with an old generation is dropped, and the poller is rebuilt.
 *
 * Invariants: an ABSENT slot has nothing registered, and an ARMED or UNWANTED one has; a slot is in
 * the list of changes exactly while it is `queued`; `watched` counts the slots that want something.
 */
#ifndef ET_LOOP_FDTABLE_H
#define ET_LOOP_FDTABLE_H

#include "backends/poller.h"
#include "sys/assert.h"

enum et_slot_state {
	ET_SLOT_ABSENT,
	ET_SLOT_ARMED,
	ET_SLOT_DISARMED,     /* Reports nothing, so it needs no removal. */
	ET_SLOT_UNWANTED,     /* Removed if it is ever reported. */
	ET_SLOT_ALWAYS_READY, /* The table reports it, in place of the poller. */
};

struct et_fd {
	void *watchers; /* The front end's list. Slots move, so nothing may point back here. */
	uint32_t generation;
	int next_queued;
	uint16_t counts[3]; /* The front end's too. */
	/* Two whole bytes, since a field across both would stall on a store to either. */
	uint8_t wanted : 5;
	bool queued : 1;
	bool refresh : 1; /* The number may stand for another file now: tell the poller anyway. */
	bool listed : 1;  /* In the table's `always_ready`. */
	uint8_t : 0, registered : 5;
	uint8_t state : 3; /* enum et_slot_state. Only fdtable.c changes it. */
};

/* When the poller hears that a descriptor is no longer wanted. */
enum et_removal {
	ET_REMOVE_BEFORE_WAIT,
	ET_REMOVE_AT_ONCE,   /* For a program that closes descriptors whose files live on. */
	ET_REMOVE_ON_REPORT, /* Often never: closing the descriptor removes it for free. */
};

/* What differs between libevent's API and libev's. The two calls may queue changes. */
struct et_front_end {
	void (*ready)(void *owner, struct et_fd *slot, unsigned mask);
	/* A queued change could not be made; `err` is -errno. */
	void (*refused)(void *owner, int fd, int err);
	enum et_removal removal; /* To begin with. */
	bool refuses_devices;    /* Of what the poller refuses, only regular files may be read. */
	bool follows_files; /* A watcher of a closed file never hears of the next with its number.
	                     */
};

/* The engine's own descriptors are registered with the poller but have no slots. */
enum et_own_fd { ET_OWN_WAKEUP, ET_OWN_SIGNALFD, ET_OWN_FDS };

struct et_fdtable {
	struct et_fd *slots; /* Reach them through the calls below. */
	int room;
	int watched;                   /* How many slots want something. */
	int first_queued, last_queued; /* -1 if none. */
	int *always_ready;             /* Descriptors that are, or lately were, in that state. */
	int always_ready_count, always_ready_room;
	int own[ET_OWN_FDS];

	const struct et_backend *backend; /* `chosen`, unless the fallback has had to be opened. */
	const struct et_backend *chosen;
	struct et_poller *poller;
	unsigned poller_flags;
	unsigned rebuilds; /* How often the poller has been replaced. */

	bool waiting; /* A thread is in the poller's wait, or about to read its batch. */
	bool changed_while_waiting; /* Then an old generation is no sign of a stale entry. */
	bool needs_rebuild; /* The poller has an entry that cannot be removed, or lacks one. */
	enum et_removal removal;

	const struct et_front_end *front_end;
	void *owner;
};

/* Calls that return an int give 0 or -errno. */
int et_fdtable_open(struct et_fdtable *table, const struct et_backend *backend,
                    unsigned poller_flags, const struct et_front_end *front_end, void *owner);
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

/* Reports the descriptors that the poller would not take. */
void et_fdtable_report_always_ready(struct et_fdtable *table);

/* For a report that is out of date, or that changes its slot's state. */
void et_fdtable_report_slowly(struct et_fdtable *table, const struct et_ready *report);

/* The slot of a descriptor that has one. It lasts until the next et_fdtable_reserve. */
static inline struct et_fd *
et_fdtable_slot(const struct et_fdtable *table, int fd)
{
	et_assert(fd >= 0 && fd < table->room);
	return &table->slots[fd];
}

static inline bool
et_fdtable_has_slot(const struct et_fdtable *table, int fd)
{
	return (unsigned)fd < (unsigned)table->room;
}

/* The watchers of any number, or NULL. */
static inline void *
et_fdtable_watchers(const struct et_fdtable *table, int fd)
{
	return et_fdtable_has_slot(table, fd) ? et_fdtable_slot(table, fd)->watchers : NULL;
}

static inline int
et_fdtable_fd_of(const struct et_fdtable *table, const struct et_fd *slot)
{
	return (int)(slot - table->slots);
}

/* Declares `fd`, and runs it through every descriptor that has a slot. */
#define ET_FOREACH_FD(fd, table) for (int fd = 0; (fd) < (table)->room; (fd)++)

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
	struct et_fd *slot = et_fdtable_slot(table, fd);
	et_fdtable_want(table, slot, mask);
	if (refresh)
		slot->refresh = true;
	if (slot->queued)
		return;

	slot->queued = true;
	slot->next_queued = -1;
	if (table->first_queued < 0)
		table->first_queued = fd;
	else
		et_fdtable_slot(table, table->last_queued)->next_queued = fd;
	table->last_queued = fd;
}

/* Hands a report to the front end, unless it is out of date. */
static inline void
et_fdtable_report(struct et_fdtable *table, const struct et_ready *report)
{
	struct et_fd *slot =
		et_fdtable_has_slot(table, report->fd) ? et_fdtable_slot(table, report->fd) : NULL;
	if (et_likely(slot != NULL && slot->generation == report->generation &&
	              slot->state == ET_SLOT_ARMED && !(slot->registered & ET_ONESHOT) &&
	              !slot->refresh))
		table->front_end->ready(table->owner, slot, report->mask);
	else
		et_fdtable_report_slowly(table, report);
}

static inline void
et_fdtable_set_removal(struct et_fdtable *table, enum et_removal removal)
{
	table->removal = removal;
}

/* It happens before the next wait. */
static inline void
et_fdtable_ask_for_rebuild(struct et_fdtable *table)
{
	table->needs_rebuild = true;
}

static inline bool
et_fdtable_has_changes(const struct et_fdtable *table)
{
	return table->first_queued >= 0;
}

#endif
