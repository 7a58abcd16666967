/* The extra attempts of a connector (RFC 8305): sockets that are connecting beside its owner's, and
 * the timer that spaces them out. The connector's lock guards it, and no call here waits. */
#ifndef ET_STREAM_SOCKET_RACE_H
#define ET_STREAM_SOCKET_RACE_H

#include <event2/event.h>

#include "sys/socket.h"

struct et_race;

struct et_rival {
	et_socket_t fd;
	const struct evutil_addrinfo *address;
};

/* `callback` gets EV_TIMEOUT when the next attempt is due, and EV_WRITE with the socket of one that
 * has ended. NULL if there is no memory. */
struct et_race *et_race_new(struct event_base *base, event_callback_fn callback, void *arg);

/* It is empty, and its callback is not running in another thread. NULL is allowed. */
void et_race_free(struct et_race *race);

struct event_base *et_race_base(const struct et_race *race);

/* Starts the delay before the next attempt afresh. */
void et_race_schedule(struct et_race *race);

/* Takes over a socket that is connecting, or closes it and gives false. If there are too many, the
 * oldest is given up. */
bool et_race_add(struct et_race *race, struct et_rival rival);

bool et_race_has_rivals(const struct et_race *race);

/* Hands over the one with this socket, or for -1 the oldest. False if there is none. */
bool et_race_take(struct et_race *race, et_socket_t fd, struct et_rival *rival);

/* Stops the timer and closes every socket. Returns the address of the oldest, or NULL. */
const struct evutil_addrinfo *et_race_clear(struct et_race *race);

#endif
