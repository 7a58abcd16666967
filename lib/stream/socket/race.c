#include "stream/socket/race.h"

#include "event/base_access.h"
#include "sys/alloc.h"

enum { ATTEMPT_DELAY_US = 250 * 1000, MAX_RIVALS = 8 };

struct slot {
	unsigned serial; /* In the order of starting, from 1. 0 while the slot is free. */
	struct et_rival rival;
	struct event ended;
};

struct et_race {
	event_callback_fn callback;
	void *arg;
	struct event delay;
	unsigned started;
	struct slot slots[MAX_RIVALS];
};

struct et_race *
et_race_new(struct event_base *base, event_callback_fn callback, void *arg)
{
	struct et_race *race = et_calloc(1, sizeof *race);
	if (race == NULL)
		return NULL;
	race->callback = callback;
	race->arg = arg;
	event_assign(&race->delay, base, -1, EV_FINALIZE, callback, arg);
	return race;
}

void
et_race_free(struct et_race *race)
{
	if (race != NULL)
		event_debug_unassign(&race->delay);
	et_free(race);
}

struct event_base *
et_race_base(const struct et_race *race)
{
	return event_get_base(&race->delay);
}

/* If the timer cannot be had, the addresses are merely tried in turn. */
void
et_race_schedule(struct et_race *race)
{
	event_add(&race->delay, &(struct timeval){ 0, ATTEMPT_DELAY_US });
}

/* The slot with this socket, or for -1 the oldest in use. -1 if there is none. */
static int
find_slot(const struct et_race *race, et_socket_t fd)
{
	int found = -1;
	for (int i = 0; i < MAX_RIVALS; i++) {
		const struct slot *slot = &race->slots[i];
		if (slot->serial != 0 && (fd < 0 || slot->rival.fd == fd) &&
		    (found < 0 || slot->serial < race->slots[found].serial))
			found = i;
	}
	return found;
}

bool
et_race_has_rivals(const struct et_race *race)
{
	return find_slot(race, -1) >= 0;
}

static struct et_rival
vacate(struct slot *slot)
{
	event_del(&slot->ended);
	et_base_release_fd(event_get_base(&slot->ended), slot->rival.fd);
	event_debug_unassign(&slot->ended);
	slot->serial = 0;
	return slot->rival;
}

bool
et_race_take(struct et_race *race, et_socket_t fd, struct et_rival *rival)
{
	int index = find_slot(race, fd);
	if (index >= 0)
		*rival = vacate(&race->slots[index]);
	return index >= 0;
}

bool
et_race_add(struct et_race *race, struct et_rival rival)
{
	struct slot *slot = &race->slots[0];
	for (int i = 1; i < MAX_RIVALS; i++)
		if (race->slots[i].serial < slot->serial)
			slot = &race->slots[i];
	if (slot->serial != 0)
		et_socket_close(vacate(slot).fd);

	slot->serial = ++race->started;
	slot->rival = rival;
	event_assign(&slot->ended, et_race_base(race), rival.fd, EV_WRITE | EV_FINALIZE,
	             race->callback, race->arg);
	if (event_add(&slot->ended, NULL) == 0)
		return true;
	et_socket_close(vacate(slot).fd);
	return false;
}

const struct evutil_addrinfo *
et_race_clear(struct et_race *race)
{
	const struct evutil_addrinfo *oldest = NULL;
	struct et_rival rival;
	event_del(&race->delay);
	while (et_race_take(race, -1, &rival)) {
		et_socket_close(rival.fd);
		if (oldest == NULL)
			oldest = rival.address;
	}
	return oldest;
}
