/* The life of a port, over UDP or TCP.
 *
 *   open --the program closes it, or its base is freed--> closed --last reference--> destroyed
 *
 * A closed port delivers no queries, but each open request holds a reference, so that it can still
 * be answered. */
#include "dns/server/server.h"
#include "sys/assert.h"

static void
close_once(struct evdns_server_port *port)
{
	if (port->closed)
		return;
	port->closed = true;
	port->ops->close(port);
}

static void
on_loop_freed(struct et_free_hook *free_hook)
{
	struct evdns_server_port *port =
		ET_CONTAINER_OF(free_hook, struct evdns_server_port, free_hook);
	et_lock(port->lock);
	port->references++;
	close_once(port);
	if (port->ops->leave_loop != NULL)
		port->ops->leave_loop(port);
	port->events = NULL;
	et_dns_port_leave(port);
}

bool
et_dns_port_init(struct evdns_server_port *port, const struct et_dns_port_ops *ops,
                 struct event_base *base, int flags, evdns_request_callback_fn_type callback,
                 void *arg)
{
	*port = (struct evdns_server_port){
		.ops = ops,
		.events = et_base_or_current(base),
		.free_hook.fn = on_loop_freed,
		.references = 1,
		.callback = callback,
		.arg = arg,
	};
	if (flags != 0 || port->events == NULL)
		return false;
	return !et_locks_available() || (port->lock = et_lock_new(ET_LOCK_SIMPLE)) != NULL;
}

void
et_dns_port_leave(struct evdns_server_port *port)
{
	struct et_lock *lock = port->lock;
	bool was_last = --port->references == 0;
	et_unlock(lock);
	if (was_last) {
		if (port->events != NULL)
			et_free_hook_remove(port->events, &port->free_hook);
		port->ops->destroy(port);
		et_lock_free(lock);
	}
}

void
evdns_close_server_port(struct evdns_server_port *port)
{
	et_lock(port->lock);
	close_once(port);
	et_dns_port_leave(port);
}

void
et_dns_port_deliver(struct evdns_server_port *port, struct et_dns_request *request)
{
	et_assert(!port->closed && port->references > 0);
	request->port = port;
	port->references++;
	et_unlock(port->lock);
	if (request->rejection == 0)
		ET_CALL_PROGRAM(port->callback, -1, port->callback(&request->public, port->arg));
	else if (et_dns_request_respond(request, request->rejection) < 0)
		et_dns_request_end(request, NULL, 0);
	et_lock(port->lock);
}
