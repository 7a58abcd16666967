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
 * Invariants: only a CANCELLED connector has no owner, and the timer runs only while CONNECTING. */
#include "stream/socket/connector.h"

#include <event2/event_struct.h>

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
	et_lock_free(connector->lock);
	et_free(connector);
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
	if (connector->state != LOOKING_UP) {
		destroy(connector);
		return;
	}
	connector->state = CANCELLED;
	connector->owner = NULL;
	if (connector->request != NULL)
		connector->resolver->cancel(connector->request);
}

/* Addresses */

static void
on_answer(int result, struct evutil_addrinfo *addresses, void *arg)
{
	struct et_connector *connector = arg;
	const struct et_connector_ops *ops = connector->ops;
	et_lock(connector->lock);
	void *owner = connector->owner;
	et_assert(connector->state == (owner != NULL ? LOOKING_UP : CANCELLED));
	if (owner != NULL)
		ops->hold(owner);
	et_unlock(connector->lock);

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
	return connector->untried != NULL;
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
			return;
		}
		connector->may_pass |= may_pass(err);
		/* That this machine cannot use an address says less than what another answered. */
		if (connector->error == 0 || err == ECONNREFUSED)
			connector->error = err;
	}
	connector->state = READY;
	restart_timer(connector);
	connector->ops->failed(connector->owner, connector->error, connector->may_pass);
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
	attempt_untried(connector);
}

bool
et_connector_stop(struct et_connector *connector)
{
	if (connector->state == CONNECTING) {
		connector->state = READY;
		connector->untried = NULL;
		restart_timer(connector);
	}
	return connector->answer != NULL;
}
