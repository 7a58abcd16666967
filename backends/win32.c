/* Winsock's select. Its sets are counted arrays of sockets, and may be of any length. */
#include "backends/batch.h"
#include "sys/socket.h"

/* An fd_set of any length. */
struct set {
	u_int count;
	SOCKET sockets[];
};

enum { IN_SET, OUT_SET, FAILED_SET, SETS };

struct entry {
	struct et_ready report; /* Its mask is 0 outside a wait. */
	unsigned wanted;
};

struct et_poller {
	struct entry *entries;
	int count, room;
	int *places; /* By handle: one more than its index in `entries`, or 0. */
	int places_room;
	struct set *sets[SETS]; /* Each has `sets_room`. */
	int sets_room;
	struct et_batch batch;
};

static int
make_room(struct et_poller *poller, int fd)
{
	int *places = et_grow(poller->places, &poller->places_room, fd, sizeof *places);
	if (places == NULL)
		return -ENOMEM;
	poller->places = places;
	struct entry *entries =
		et_grow(poller->entries, &poller->room, poller->count, sizeof *entries);
	if (entries == NULL)
		return -ENOMEM;
	poller->entries = entries;
	for (int i = 0; i < SETS && poller->sets_room < poller->room; i++) {
		struct set *set = et_realloc(poller->sets[i], 1 + poller->room, sizeof(SOCKET));
		if (set == NULL)
			return -ENOMEM;
		poller->sets[i] = set;
	}
	poller->sets_room = poller->room;
	return 0;
}

static int
win32_update(struct et_poller *poller, const struct et_change *change)
{
	int fd = change->fd, place = fd < poller->places_room ? poller->places[fd] : 0;
	if (change->new_mask == 0) {
		if (place != 0) {
			const struct entry *last = &poller->entries[--poller->count];
			poller->entries[place - 1] = *last;
			poller->places[last->report.fd] = place;
			poller->places[fd] = 0;
		}
		return 0;
	}
	if (place == 0) {
		int err = make_room(poller, fd);
		if (err)
			return err;
		place = poller->places[fd] = ++poller->count;
	}
	poller->entries[place - 1] =
		(struct entry){ { fd, change->generation, 0 }, change->new_mask };
	return 0;
}

/* A failed connect shows only in the third set. Returns whether any set has a socket. */
static bool
fill_sets(struct et_poller *poller)
{
	static const unsigned needs[SETS] = { ET_IN, ET_OUT, ET_OUT };
	bool any = false;
	for (int which = 0; which < SETS && poller->count > 0; which++) {
		struct set *set = poller->sets[which];
		set->count = 0;
		for (int i = 0; i < poller->count; i++) {
			if (poller->entries[i].wanted & needs[which])
				set->sockets[set->count++] = poller->entries[i].report.fd;
		}
		any |= set->count > 0;
	}
	return any;
}

static int
collect(struct et_poller *poller, int room)
{
	static const uint8_t meanings[SETS] = { ET_IN, ET_OUT, ET_OUT };
	for (int which = 0; which < SETS; which++) {
		const struct set *set = poller->sets[which];
		for (u_int i = 0; i < set->count; i++)
			poller->entries[poller->places[set->sockets[i]] - 1].report.mask |=
				meanings[which];
	}
	int count = 0;
	for (int i = 0; i < poller->count; i++) {
		struct et_ready *report = &poller->entries[i].report;
		if (report->mask != 0 && count < room)
			poller->batch.reports[count++] = *report;
		report->mask = 0;
	}
	return count;
}

static int
win32_wait(struct et_poller *poller, int64_t timeout_ns, const struct et_ready **batch)
{
	int ms = et_timeout_ms(timeout_ns);
	if (!fill_sets(poller)) { /* select would refuse, and needs WSAStartup besides. */
		Sleep(ms < 0 ? INFINITE : (DWORD)ms);
		return 0;
	}
	struct timeval timeout = { ms / 1000, ms % 1000 * 1000 };
	int ready = select(0, (fd_set *)poller->sets[IN_SET], (fd_set *)poller->sets[OUT_SET],
	                   (fd_set *)poller->sets[FAILED_SET], ms < 0 ? NULL : &timeout);
	if (ready < 0) {
		int err = et_socket_error();
		return err == EINTR ? 0 : err == ENOTSOCK ? -EBADF : -err;
	}
	int count = ready ? collect(poller, et_batch_fit(&poller->batch, ready)) : 0;
	*batch = poller->batch.reports;
	return count;
}

static void
win32_close(struct et_poller *poller)
{
	for (int i = 0; i < SETS; i++)
		et_free(poller->sets[i]);
	et_free(poller->entries);
	et_free(poller->places);
	et_free(poller->batch.reports);
	et_free(poller);
}

static struct et_poller *
win32_open(unsigned flags)
{
	struct et_poller *poller = et_calloc(1, sizeof *poller);
	if (poller != NULL && et_batch_fit(&poller->batch, ET_FIRST_BATCH) == 0) {
		win32_close(poller);
		errno = ENOMEM;
		return NULL;
	}
	return poller;
}

const struct et_backend et_win32_backend = {
	.name = "win32",
	.open = win32_open,
	.close = win32_close,
	.update = win32_update,
	.wait = win32_wait,
};
