#include "loop/fdtable.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "sys/alloc.h"
#include "sys/log.h"

enum { PLAUSIBLE_FDS = 65536 };

int
et_fdtable_open(struct et_fdtable *table, const struct et_backend *backend, unsigned poller_flags,
                const struct et_fd_handlers *handlers, void *owner)
{
	*table = (struct et_fdtable){
		.first_changed = -1,
		.last_changed = -1,
		.own = { -1, -1 },
		.backend = backend,
		.chosen = backend,
		.poller = backend->open(poller_flags),
		.poller_flags = poller_flags,
		.handlers = handlers,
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
	et_free(table->files);
}

int
et_fdtable_reserve(struct et_fdtable *table, int fd)
{
	/* A wild number must not cost gigabytes before the poller gets to refuse it. */
	if (fd >= ET_MAX(table->room, PLAUSIBLE_FDS) && fcntl(fd, F_GETFD) < 0)
		return -errno;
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
list_as_file(struct et_fdtable *table, int fd)
{
	if (table->slots[fd].in_files)
		return 0;
	int *files = et_grow(table->files, &table->files_room, table->file_count, sizeof *files);
	if (files == NULL)
		return -ENOMEM;
	table->files = files;
	files[table->file_count++] = fd;
	table->slots[fd].in_files = true;
	return 0;
}

/* A service manager puts /dev/null on the input of a server that has a console, which would spin.
 */
static bool
may_be_always_ready(const struct et_fdtable *table, int fd, unsigned mask)
{
	struct stat status;
	return !table->refuses_devices || !(mask & ET_IN) ||
	       (fstat(fd, &status) == 0 && S_ISREG(status.st_mode));
}

static int
tell_poller(struct et_fdtable *table, int fd, unsigned mask)
{
	struct et_fd *slot = &table->slots[fd];
	struct et_change change = { .fd = fd,
		                    .generation = slot->generation + 1,
		                    .old_mask = slot->registered,
		                    .new_mask = supported(table, mask) };
	change.in_doubt = slot->refresh && (slot->lingers || change.new_mask == change.old_mask);

	/* If the number is the engine's, the program has closed the descriptor that it means. */
	bool is_own = fd == table->own[ET_OWN_WAKEUP] || fd == table->own[ET_OWN_SIGNALFD];
	int err = !is_own ? table->backend->update(table->poller, &change) : mask ? -EBADF : 0;
	bool is_file = err == -EPERM && may_be_always_ready(table, fd, mask);
	if (is_file)
		err = list_as_file(table, fd);
	if (err)
		return err;

	slot->generation = change.generation;
	slot->registered = change.new_mask;
	slot->is_file = is_file;
	slot->refresh = slot->lingers = slot->spent = false;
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
		et_fdtable_want(table, &table->slots[fd], mask);
	return err;
}

static inline bool
is_up_to_date(const struct et_fdtable *table, const struct et_fd *slot)
{
	if (slot->wanted == 0)
		return slot->registered == 0 || slot->spent;
	return !slot->refresh && !slot->lingers &&
	       supported(table, slot->wanted) == slot->registered;
}

/* The file was closed while it was watched. If a dup keeps its entry alive, that is now stale. */
static void
lose_file(struct et_fd *slot)
{
	slot->generation++;
	slot->registered = 0;
	slot->refresh = false;
	slot->spent = true;
}

/* There is no caller to tell, so a lack of memory means trying again. */
static int
pass_on(struct et_fdtable *table, int fd)
{
	int err = tell_poller(table, fd, table->slots[fd].wanted);
	if (err == -ENOMEM)
		table->needs_rebuild = true;
	else if (err)
		table->handlers->refused(table->owner, fd, err);
	if (err == -EBADF && table->keeps_to_files)
		lose_file(&table->slots[fd]);
	return err;
}

void
et_fdtable_flush_fd(struct et_fdtable *table, int fd)
{
	if (!is_up_to_date(table, &table->slots[fd]) && can_update_now(table))
		pass_on(table, fd);
}

/* Only where the kernel forgets a closed descriptor, and an idle one costs a wait nothing. */
static bool
should_linger(const struct et_fdtable *table, const struct et_fd *slot)
{
	return table->may_linger && slot->wanted == 0 && !slot->lingers && !table->delete_at_once &&
	       table->backend->features & ET_FEATURE_CONSTANT_TIME;
}

void
et_fdtable_flush(struct et_fdtable *table)
{
	while (et_fdtable_has_changes(table)) {
		int fd = table->first_changed;
		struct et_fd *slot = &table->slots[fd];
		table->first_changed = slot->next_changed;
		slot->changed = false;
		if (is_up_to_date(table, slot))
			continue;
		if (should_linger(table, slot))
			slot->lingers = true;
		else
			et_fdtable_flush_fd(table, fd);
	}
}

void
et_fdtable_report_files(struct et_fdtable *table)
{
	int kept = 0;
	for (int i = 0; i < table->file_count; i++) {
		struct et_fd *slot = &table->slots[table->files[i]];
		slot->in_files = slot->is_file && slot->wanted & (ET_IN | ET_OUT);
		if (slot->in_files) {
			table->files[kept++] = table->files[i];
			table->handlers->ready(table->owner, slot, ET_IN | ET_OUT);
		}
	}
	table->file_count = kept;
}

/* poll needs no descriptor, so it goes first: then nothing is lost if another thread takes the one
 * that the old poller gives up. It stands in until a later rebuild can do better. */
static int
replace_poller(struct et_fdtable *table)
{
	struct et_poller *stand_in = et_poll_backend.open(0);
	if (stand_in == NULL)
		return -ENOMEM;
	table->backend->close(table->poller);

	struct et_poller *poller = table->chosen->open(table->poller_flags);
	if (poller != NULL)
		et_poll_backend.close(stand_in);
	table->backend = poller ? table->chosen : &et_poll_backend;
	table->poller = poller ? poller : stand_in;
	table->rebuilds++;
	for (int fd = 0; fd < table->room; fd++) {
		table->slots[fd].registered = 0;
		table->slots[fd].lingers = false;
	}
	return 0;
}

static int
rebuild(struct et_fdtable *table)
{
	et_debug("the %s poller is rebuilt, with %d descriptors", table->chosen->name,
	         table->watched);
	table->needs_rebuild = true;
	int result = replace_poller(table);
	for (int which = 0; which < ET_OWN_FDS && result == 0; which++)
		result = table->own[which] < 0
		                 ? 0
		                 : et_fdtable_watch_own(table, which, table->own[which]);
	if (result)
		return result;

	table->needs_rebuild = false;
	for (int fd = 0; fd < table->room; fd++) {
		const struct et_fd *slot = &table->slots[fd];
		bool stays_silent = table->keeps_to_files && slot->spent && !slot->refresh;
		int err = slot->wanted && !stays_silent ? pass_on(table, fd) : 0;
		result = err ? err : result;
	}
	return result;
}

/* Only the old poller can tell which numbers have changed hands. */
static void
find_lost_files(struct et_fdtable *table)
{
	for (int fd = 0; fd < table->room; fd++) {
		struct et_fd *slot = &table->slots[fd];
		struct et_change entry = { .fd = fd,
			                   .generation = slot->generation,
			                   .new_mask = slot->registered };
		if (slot->wanted && slot->registered && !slot->spent && !slot->refresh &&
		    !slot->is_file && !table->backend->holds(table->poller, &entry))
			lose_file(slot);
	}
}

int
et_fdtable_rebuild(struct et_fdtable *table)
{
	if (table->keeps_to_files && table->backend->holds != NULL)
		find_lost_files(table);
	return rebuild(table);
}

int
et_fdtable_start_afresh(struct et_fdtable *table)
{
	for (int fd = 0; fd < table->room; fd++)
		table->slots[fd].spent = false;
	return rebuild(table);
}
