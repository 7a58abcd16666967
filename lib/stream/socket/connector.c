/* The connector: it looks a name up, and has its owner try each address in turn until one answers.
 * The owner, a stream or an HTTP client, has the socket, and so is the one to see an attempt end.
 *
 *   NEW --look_up--> LOOKING_UP --answer--> READY <--none left, stop-- CONNECTING
 *    |                   |                  ^   |                       ^   |
 *    +---set_address-----|------------------+   +-------try_all---------+   +-- try_next, timeout
 *                        +--free--> CANCELLED --answer--> (freed)
 *
 * The owner frees it once connected. A resolver answers even a cancelled lookup, later and from the
 * loop, which is why a connector is a block of its own and may outlive its owner.
 *
 * Happy Eyeballs. While the owner's attempt is silent, the next address is tried every 250 ms on a
 * socket of the connector's own, a rival (race.c). A rival that connects is handed to the owner in
 * place of its socket, and so is the oldest one if the owner's attempt fails. So the owner always
 * has one attempt, and sees the connect end as if there had been no race.
 *
 * Invariants: only a CANCELLED connector has no owner, and the timer and the race run only while
 * CONNECTING. */
#include "stream/socket/connector.h"

#include <event2/event_struct.h>

#include "event/defer.h"
#include "stream/socket/race.h"
#include "stream/socket/resolver.h"
#include "sys/alloc.h"
#include "sys/assert.h"
#include "sys/text.h"

enum state { NEW, LOOKING_UP, CANCELLED, READY, CONNECTING };

struct et_connector {
	enum state state;
	const struct et_connector_ops *ops;
	void *owner;
	struct et_lock *lock; /* The owner's. */

	const struct et_resolver *resolver;
	struct evdns_getaddrinfo_request *request;
	struct evutil_addrinfo *answer;
	struct evutil_addrinfo given; /* The list of one that et_connector_set_address makes. */
	struct sockaddr_storage given_address;

	const struct evutil_addrinfo *untried;
	int error; /* The most telling one so far. */
	bool may_pass;
	struct et_race *race; /* NULL until there is one to run. */
	struct et_deferred destruction;

	struct event_base *base; /* NULL until there is a timeout, and `timer` is assigned. */
	struct timeval timeout;
	struct event timer;
};

struct et_connector *
et_connector_new(const struct et_connector_ops *ops, void *owner)
{
	struct et_connector *connector = et_malloc(sizeof *connector);
	if (connector != NULL)
		*connector = (struct et_connector){ .state = NEW, .ops = ops, .owner = owner };
	return connector;
}

void
et_connector_share_lock(struct et_connector *connector, struct et_lock *lock)
{
	connector->lock = et_lock_share(lock);
}

static void
destroy(struct et_connector *connector)
{
	if (connector->answer != NULL)
		evutil_freeaddrinfo(connector->answer);
	et_race_free(connector->race);
	et_lock_free(connector->lock);
	et_free(connector);
}

static void
destroy_from_loop(void *connector, bool abandoned)
{
	destroy(connector);
}

/* The addresses of any rivals count as untried again. With a lock, the race's callback may be
 * waiting for that in another thread, so its memory has to stay. */
static void
stop_racing(struct et_connector *connector)
{
	if (connector->race == NULL)
		return;
	const struct evutil_addrinfo *oldest = et_race_clear(connector->race);
	if (oldest != NULL)
		connector->untried = oldest;
	if (connector->lock == NULL) {
		et_race_free(connector->race);
		connector->race = NULL;
	}
}

void
et_connector_free(struct et_connector *connector)
{
	if (connector == NULL)
		return;
	if (connector->base != NULL) {
		event_del(&connector->timer);
		event_debug_unassign(&connector->timer);
	}
	stop_racing(connector);
	bool awaits_answer = connector->state == LOOKING_UP;
	connector->state = CANCELLED;
	connector->owner = NULL;
	if (awaits_answer) {
		if (connector->request != NULL)
			connector->resolver->cancel(connector->request);
	} else if (connector->race != NULL) {
		et_defer_init(&connector->destruction, 0, destroy_from_loop, connector);
		et_defer_finalizer(et_race_base(connector->race), &connector->destruction,
		                   destroy_from_loop);
	} else {
		destroy(connector);
	}
}

/* Addresses */

/* For a call from the loop. Returns the owner, held, or NULL if it has freed the connector. */
static void *
hold_owner(struct et_connector *connector)
{
	et_lock(connector->lock);
	void *owner = connector->owner;
	et_assert((owner == NULL) == (connector->state == CANCELLED));
	if (owner != NULL)
		connector->ops->hold(owner);
	et_unlock(connector->lock);
	return owner;
}

static void
on_answer(int result, struct evutil_addrinfo *addresses, void *arg)
{
	struct et_connector *connector = arg;
	const struct et_connector_ops *ops = connector->ops;
	void *owner = hold_owner(connector);
	connector->answer = addresses;
	if (owner == NULL) {
		destroy(connector);
		return;
	}
	connector->state = READY;
	ops->looked_up(owner, result == 0 && addresses == NULL ? EVUTIL_EAI_NODATA : result);
	ops->release(owner);
}

void
et_connector_look_up(struct et_connector *connector, struct evdns_base *dns,
                     const struct evutil_addrinfo *hints, const char *name, uint16_t port)
{
	et_assert(connector->state == NEW);
	connector->state = LOOKING_UP;
	char service[sizeof "65535"];
	*et_write_decimal(service, port) = '\0';

	if (dns == NULL) {
		struct evutil_addrinfo *addresses = NULL;
		int result = evutil_getaddrinfo(name, service, hints, &addresses);
		on_answer(result, result == 0 ? addresses : NULL, connector);
		return;
	}
	connector->resolver = et_resolver_of(dns);
	struct evdns_getaddrinfo_request *request =
		connector->resolver->start(dns, name, service, hints, on_answer, connector);
	if (request != NULL) /* Otherwise the answer has come, and the connector may be gone. */
		connector->request = request;
}

void
et_connector_set_address(struct et_connector *connector, const struct sockaddr *address,
                         socklen_t len)
{
	et_assert(connector->state == NEW && len <= sizeof connector->given_address);
	connector->given.ai_addr = memcpy(&connector->given_address, address, len);
	connector->given.ai_addrlen = len;
	connector->state = READY;
}

bool
et_connector_has_untried(const struct et_connector *connector)
{
	return connector->untried != NULL ||
	       (connector->race != NULL && et_race_has_rivals(connector->race));
}

/* The timeout */

static void
restart_timer(struct et_connector *connector)
{
	if (connector->base == NULL)
		return;
	event_del(&connector->timer);
	if (connector->state == CONNECTING && evutil_timerisset(&connector->timeout) &&
	    event_add(&connector->timer, &connector->timeout) != 0)
		event_active(&connector->timer, EV_TIMEOUT,
		             1); /* Too early is better than never. */
}

static void
on_timeout(evutil_socket_t fd, short what, void *arg)
{
	struct et_connector *connector = arg;
	const struct et_connector_ops *ops = connector->ops;
	void *owner = connector->owner;
	ops->hold(owner);
	et_connector_try_next(connector, ETIMEDOUT);
	ops->release(owner);
}

void
et_connector_set_timeout(struct et_connector *connector, struct event_base *base,
                         struct timeval timeout)
{
	et_assert(connector->lock == NULL);
	if (base != NULL && base != connector->base) {
		if (connector->base != NULL)
			event_del(&connector->timer);
		connector->base = base;
		evtimer_assign(&connector->timer, base, on_timeout, connector);
	}
	connector->timeout = timeout;
	restart_timer(connector);
}

/* Attempts */

static bool
may_pass(int err)
{
	return err == ECONNREFUSED || err == ETIMEDOUT || err == EAGAIN;
}

/* For an attempt that failed at once, or was not the owner's. */
static void
note_failure(struct et_connector *connector, int err)
{
	connector->may_pass |= may_pass(err);
	/* That this machine cannot use an address says less than what another answered. */
	if (connector->error == 0 || err == ECONNREFUSED)
		connector->error = err;
}

static bool
is_shortage(int err)
{
	return err == EMFILE || err == ENFILE || err == ENOMEM || err == ENOBUFS;
}

/* 0 or -errno. */
static int
start_rival(struct et_connector *connector, const struct evutil_addrinfo *address)
{
	et_socket_t fd = connector->ops->open(connector->owner, address->ai_addr->sa_family);
	if (fd < 0)
		return fd;
	int err = et_socket_connect(fd, address->ai_addr, address->ai_addrlen);
	if (err == 0 || err == -EINPROGRESS)
		return et_race_add(connector->race, (struct et_rival){ fd, address }) ? 0 : -ENOMEM;
	et_socket_close(fd);
	return err;
}

/* After a shortage the address stays untried, since the owner could use its own socket for it. */
static void
add_rival(struct et_connector *connector)
{
	const struct evutil_addrinfo *address;
	while ((address = connector->untried) != NULL) {
		int err = -start_rival(connector, address);
		if (!is_shortage(err))
			connector->untried = address->ai_next;
		if (err == 0 || is_shortage(err))
			break;
		note_failure(connector, err);
	}
	if (connector->untried != NULL)
		et_race_schedule(connector->race);
}

static bool
hand_over(struct et_connector *connector, struct et_rival rival)
{
	int err = -connector->ops->adopt(connector->owner, rival.fd, rival.address->ai_addr,
	                                 rival.address->ai_addrlen);
	if (err == 0)
		restart_timer(connector);
	else
		note_failure(connector, err);
	return err == 0;
}

/* Ends the race if the owner has come to need its own socket. */
static bool
is_racing(struct et_connector *connector)
{
	if (connector->race == NULL)
		return false;
	if (connector->ops->race_base(connector->owner) != NULL)
		return true;
	stop_racing(connector);
	return false;
}

static void attempt_next(struct et_connector *connector);

static void
on_rival_ended(struct et_connector *connector, struct et_rival rival)
{
	int err = -et_socket_take_error(rival.fd);
	if (err != 0) {
		et_socket_close(rival.fd);
		note_failure(connector, err);
		add_rival(connector);
		return;
	}
	stop_racing(connector);
	if (!hand_over(connector, rival))
		attempt_next(connector);
}

static void
on_race_event(evutil_socket_t fd, short what, void *arg)
{
	struct et_connector *connector = arg;
	const struct et_connector_ops *ops = connector->ops;
	struct et_rival rival;
	void *owner = hold_owner(connector);
	if (owner == NULL)
		return;
	et_assert(connector->state == CONNECTING);
	if (is_racing(connector)) {
		if (what & EV_TIMEOUT)
			add_rival(connector);
		else if (et_race_take(connector->race, fd, &rival))
			on_rival_ended(connector, rival);
	}
	ops->release(owner);
}

/* Without memory for a race, the addresses are tried in turn. */
static void
schedule_rival(struct et_connector *connector)
{
	struct event_base *base =
		connector->untried != NULL ? connector->ops->race_base(connector->owner) : NULL;
	if (base == NULL)
		return;
	if (connector->race == NULL)
		connector->race = et_race_new(base, on_race_event, connector);
	if (connector->race != NULL)
		et_race_schedule(connector->race);
}

/* Starts on the first untried address that does not fail at once. */
static void
attempt_untried(struct et_connector *connector)
{
	const struct evutil_addrinfo *address;
	while ((address = connector->untried) != NULL) {
		connector->untried = address->ai_next;
		int err = -connector->ops->attempt(connector->owner, address->ai_addr,
		                                   address->ai_addrlen);
		if (err == 0) {
			restart_timer(connector);
			schedule_rival(connector);
			return;
		}
		note_failure(connector, err);
	}
	stop_racing(connector);
	connector->state = READY;
	restart_timer(connector);
	connector->ops->failed(connector->owner, connector->error, connector->may_pass);
}

/* The owner's attempt is over. A failure lets the next address start without its delay. */
static void
attempt_next(struct et_connector *connector)
{
	struct et_rival rival;
	bool may_promote = is_racing(connector);
	while (may_promote && et_race_take(connector->race, -1, &rival)) {
		if (hand_over(connector, rival)) {
			add_rival(connector);
			return;
		}
	}
	attempt_untried(connector);
}

void
et_connector_try_all(struct et_connector *connector)
{
	et_assert(connector->state == READY);
	connector->state = CONNECTING;
	connector->untried = connector->answer != NULL ? connector->answer : &connector->given;
	connector->error = 0;
	connector->may_pass = false;
	attempt_untried(connector);
}

void
et_connector_try_next(struct et_connector *connector, int err)
{
	et_assert(connector->state == CONNECTING);
	connector->error = err;
	connector->may_pass |= may_pass(err);
	attempt_next(connector);
}

bool
et_connector_stop(struct et_connector *connector)
{
	if (connector->state == CONNECTING) {
		stop_racing(connector);
		connector->state = READY;
		connector->untried = NULL;
		restart_timer(connector);
	}
	return connector->answer != NULL;
}
