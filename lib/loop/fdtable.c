#include "loop/fdtable.h"

#include <errno.h>

#include "sys/alloc.h"
#include "sys/descriptor.h"
#include "sys/log.h"

enum { PLAUSIBLE_FDS = 65536 };

int
et_fdtable_open(struct et_fdtable *table, const struct et_backend *backend, unsigned poller_flags,
                const struct et_front_end *front_end, void *owner)
{
	*table = (struct et_fdtable){
		.first_queued = -1,
		.last_queued = -1,
		.own = { -1, -1 },
		.backend = backend,
		.chosen = backend,
		.poller = backend->open(poller_flags),
		.poller_flags = poller_flags,
		.removal = front_end->removal,
		.front_end = front_end,
		.owner = owner,
	};
	return table->poller ? 0 : -errno;
}

void
et_fdtable_close(struct et_fdtable *table)
{
	if (table->poller != NULL)
		table->backend->close(table->poller);
	et_free(table->slots);
	et_free(table->always_ready);
}

int
et_fdtable_reserve(struct et_fdtable *table, int fd)
{
	/* A wild number must not cost gigabytes before the poller gets to refuse it. */
	if (fd >= ET_MAX(table->room, PLAUSIBLE_FDS) && !et_fd_is_open(fd))
		return -EBADF;
	struct et_fd *slots = et_grow(table->slots, &table->room, fd, sizeof *slots);
	if (slots == NULL)
		return -ENOMEM;
	table->slots = slots;
	return 0;
}

static unsigned
supported(const struct et_fdtable *table, unsigned mask)
{
	return table->backend->features & ET_FEATURE_EDGE ? mask : mask & ET_DIRECTIONS;
}

static bool
can_update_now(const struct et_fdtable *table)
{
	return !table->waiting || table->backend->features & ET_FEATURE_LIVE_UPDATE;
}

int
et_fdtable_watch_own(struct et_fdtable *table, enum et_own_fd which, int fd)
{
	unsigned mask =
		which == ET_OWN_WAKEUP ? ET_IN | ET_EDGE : ET_IN; /* An edge needs no read. */
	struct et_change change = { .fd = fd, .new_mask = supported(table, mask) };
	int err = 0;
	if (can_update_now(table))
		err = table->backend->update(table->poller, &change);
	else
		table->needs_rebuild = true;
	if (err == 0)
		table->own[which] = fd;
	return err;
}

static int
list_always_ready(struct et_fdtable *table, int fd)
{
	if (et_fdtable_slot(table, fd)->listed)
		return 0;
	int *list = et_grow(table->always_ready, &table->always_ready_room,
	                    table->always_ready_count, sizeof *list);
	if (list == NULL)
		return -ENOMEM;
	table->always_ready = list;
	list[table->always_ready_count++] = fd;
	et_fdtable_slot(table, fd)->listed = true;
	return 0;
}

/* A service manager puts /dev/null on the input of a server that has a console, which would spin.
 */
static bool
may_be_always_ready(const struct et_fdtable *table, int fd, unsigned mask)
{
	return !table->front_end->refuses_devices || !(mask & ET_IN) || et_fd_is_regular_file(fd);
}

static void
set_state(struct et_fd *slot, enum et_slot_state state, unsigned registered)
{
	et_assert(state != ET_SLOT_ABSENT || registered == 0);
	et_assert((state != ET_SLOT_ARMED && state != ET_SLOT_UNWANTED) || registered != 0);
	slot->state = state;
	slot->registered = registered;
}

static int
tell_poller(struct et_fdtable *table, int fd, unsigned mask)
{
	struct et_fd *slot = et_fdtable_slot(table, fd);
	struct et_change change = { .fd = fd,
		                    .generation = slot->generation + 1,
		                    .old_mask = slot->registered,
		                    .new_mask = supported(table, mask) };
	change.in_doubt = slot->refresh &&
	                  (slot->state == ET_SLOT_UNWANTED || change.new_mask == change.old_mask);

	/* If the number is the engine's, the program has closed the descriptor that it means. */
	bool is_own = fd == table->own[ET_OWN_WAKEUP] || fd == table->own[ET_OWN_SIGNALFD];
	int err = !is_own ? table->backend->update(table->poller, &change) : mask ? -EBADF : 0;
	bool is_file = err == -EPERM && may_be_always_ready(table, fd, mask);
	if (is_file)
		err = list_always_ready(table, fd);
	if (err)
		return err;

	slot->generation = change.generation;
	slot->refresh = false;
	set_state(slot,
	          change.new_mask == 0 ? ET_SLOT_ABSENT
	          : is_file            ? ET_SLOT_ALWAYS_READY
	                               : ET_SLOT_ARMED,
	          change.new_mask);
	table->changed_while_waiting = table->waiting;
	return 0;
}

int
et_fdtable_set(struct et_fdtable *table, int fd, unsigned mask)
{
	if (!can_update_now(table)) {
		et_fdtable_queue(table, fd, mask, true);
		return 0;
	}
	int err = tell_poller(table, fd, mask);
	if (err == 0)
		et_fdtable_want(table, et_fdtable_slot(table, fd), mask);
	return err;
}

static inline bool
is_up_to_date(const struct et_fdtable *table, const struct et_fd *slot)
{
	if (slot->wanted == 0)
		return slot->registered == 0 || slot->state == ET_SLOT_DISARMED;
	return !slot->refresh && slot->state != ET_SLOT_UNWANTED &&
	       supported(table, slot->wanted) == slot->registered;
}

/* The file was closed while it was watched. If a dup keeps its entry alive, that is now stale. */
static void
lose_file(struct et_fd *slot)
{
	slot->generation++;
	slot->refresh = false;
	set_state(slot, ET_SLOT_DISARMED, 0);
}

/* There is no caller to tell, so a lack of memory means trying again. */
static int
pass_on_change(struct et_fdtable *table, int fd)
{
	int err = tell_poller(table, fd, et_fdtable_slot(table, fd)->wanted);
	if (err == -ENOMEM)
		table->needs_rebuild = true;
	else if (err)
		table->front_end->refused(table->owner, fd, err);
	if (err == -EBADF && table->front_end->follows_files)
		lose_file(et_fdtable_slot(table, fd));
	return err;
}

void
et_fdtable_flush_fd(struct et_fdtable *table, int fd)
{
	if (!is_up_to_date(table, et_fdtable_slot(table, fd)) && can_update_now(table))
		pass_on_change(table, fd);
}

/* Only where the kernel forgets a closed descriptor, and an idle one costs a wait nothing. */
static bool
can_put_off_removal(const struct et_fdtable *table, const struct et_fd *slot)
{
	return table->removal == ET_REMOVE_ON_REPORT && slot->wanted == 0 &&
	       slot->state != ET_SLOT_UNWANTED &&
	       table->backend->features & ET_FEATURE_CONSTANT_TIME;
}

void
et_fdtable_flush(struct et_fdtable *table)
{
	while (et_fdtable_has_changes(table)) {
		int fd = table->first_queued;
		struct et_fd *slot = et_fdtable_slot(table, fd);
		et_assert(slot->queued);
		table->first_queued = slot->next_queued;
		slot->queued = false;
		if (is_up_to_date(table, slot))
			continue;
		if (can_put_off_removal(table, slot))
			set_state(slot, ET_SLOT_UNWANTED, slot->registered);
		else
			et_fdtable_flush_fd(table, fd);
	}
}

void
et_fdtable_report_slowly(struct et_fdtable *table, const struct et_ready *report)
{
	int fd = report->fd;
	struct et_fd *slot = et_fdtable_has_slot(table, fd) ? et_fdtable_slot(table, fd) : NULL;
	if (slot == NULL || slot->generation != report->generation) {
		if (!table->changed_while_waiting) {
			table->needs_rebuild = true;
			table->removal = ET_REMOVE_AT_ONCE;
		}
		return;
	}
	/* If it is unwanted, or has a refresh queued, this may be news of the number's last file.
	 */
	if (slot->state == ET_SLOT_UNWANTED) {
		et_fdtable_queue(table, fd, slot->wanted, false);
		return;
	}
	if (slot->registered & ET_ONESHOT)
		set_state(slot, ET_SLOT_DISARMED, slot->registered);
	if (!slot->refresh || !slot->queued)
		table->front_end->ready(table->owner, slot, report->mask);
}

void
et_fdtable_report_always_ready(struct et_fdtable *table)
{
	int kept = 0;
	for (int i = 0; i < table->always_ready_count; i++) {
		struct et_fd *slot = et_fdtable_slot(table, table->always_ready[i]);
		slot->listed =
			slot->state == ET_SLOT_ALWAYS_READY && slot->wanted & (ET_IN | ET_OUT);
		if (slot->listed) {
			table->always_ready[kept++] = table->always_ready[i];
			table->front_end->ready(table->owner, slot, ET_IN | ET_OUT);
		}
	}
	table->always_ready_count = kept;
}

/* The fallback needs no descriptor, so it is opened first: then nothing is lost if another thread
 * takes the one that the old poller gives up. It serves until a later rebuild can do better. */
static int
replace_poller(struct et_fdtable *table)
{
	struct et_poller *fallback = et_fallback_backend->open(0);
	if (fallback == NULL)
		return -ENOMEM;
	table->backend->close(table->poller);

	struct et_poller *poller = table->chosen->open(table->poller_flags);
	if (poller != NULL)
		et_fallback_backend->close(fallback);
	table->backend = poller ? table->chosen : et_fallback_backend;
	table->poller = poller ? poller : fallback;
	table->rebuilds++;
	ET_FOREACH_FD(fd, table) {
		struct et_fd *slot = et_fdtable_slot(table, fd);
		set_state(slot, slot->state == ET_SLOT_DISARMED ? ET_SLOT_DISARMED : ET_SLOT_ABSENT,
		          0);
	}
	return 0;
}

static int
count_watched(const struct et_fdtable *table)
{
	int count = 0;
	ET_FOREACH_FD(fd, table)
		count += et_fdtable_slot(table, fd)->wanted != 0;
	return count;
}

static int
rebuild(struct et_fdtable *table)
{
	et_debug("the %s poller is rebuilt, with %d descriptors", table->chosen->name,
	         table->watched);
	et_assert(count_watched(table) == table->watched);
	table->needs_rebuild = true;
	int result = replace_poller(table);
	for (int which = 0; which < ET_OWN_FDS && result == 0; which++)
		result = table->own[which] < 0
		                 ? 0
		                 : et_fdtable_watch_own(table, which, table->own[which]);
	if (result)
		return result;

	table->needs_rebuild = false;
	ET_FOREACH_FD(fd, table) {
		const struct et_fd *slot = et_fdtable_slot(table, fd);
		bool stays_disarmed = table->front_end->follows_files &&
		                      slot->state == ET_SLOT_DISARMED && !slot->refresh;
		int err = slot->wanted && !stays_disarmed ? pass_on_change(table, fd) : 0;
		result = err ? err : result;
	}
	return result;
}

/* Only the old poller can tell which numbers have changed hands. */
static void
find_lost_files(struct et_fdtable *table)
{
	ET_FOREACH_FD(fd, table) {
		struct et_fd *slot = et_fdtable_slot(table, fd);
		struct et_change entry = { .fd = fd,
			                   .generation = slot->generation,
			                   .new_mask = slot->registered };
		if (slot->wanted && slot->state == ET_SLOT_ARMED && !slot->refresh &&
		    !table->backend->holds(table->poller, &entry))
			lose_file(slot);
	}
}

int
et_fdtable_rebuild(struct et_fdtable *table)
{
	if (table->front_end->follows_files && table->backend->holds != NULL)
		find_lost_files(table);
	return rebuild(table);
}

int
et_fdtable_start_afresh(struct et_fdtable *table)
{
	ET_FOREACH_FD(fd, table) {
		struct et_fd *slot = et_fdtable_slot(table, fd);
		if (slot->state == ET_SLOT_DISARMED)
			set_state(slot, slot->registered ? ET_SLOT_ARMED : ET_SLOT_ABSENT,
			          slot->registered);
	}
	return rebuild(table);
}
