/* The memory budget. Only a message that is still incomplete after a read is charged, so most
 * requests never come here. A charge adds no more than the largest account holds, and so one
 * eviction for each is enough to stay within the budget. */
#include "http/server/server.h"

#include <eventail.h>

#define LEAST_DEFAULT (UINT64_C(2) << 30)

static uint64_t
default_for(uint64_t body_limit)
{
	return body_limit > UINT64_MAX / 2 ? UINT64_MAX : ET_MAX(2 * body_limit, LEAST_DEFAULT);
}

/* The largest account if the server is over its budget, or else NULL. */
static struct et_http_account *
choose_victim(const struct evhttp *http)
{
	const struct et_http_budget *budget = &http->budget;
	if (budget->total <=
	    (budget->limit_chosen ? budget->limit : default_for(http->limits.body.bytes)))
		return NULL;

	struct et_http_account *account, *largest = LIST_FIRST(&budget->accounts);
	LIST_FOREACH(account, &budget->accounts, link) {
		if (!budget->limit_chosen && budget->total <= default_for(account->body_limit))
			return NULL;
		if (account->bytes > largest->bytes)
			largest = account;
	}
	return largest;
}

static void
set_bytes(struct et_http_budget *budget, struct et_http_account *account, size_t bytes)
{
	et_assert(budget->total >= account->bytes);
	if (account->bytes == 0 && bytes > 0)
		LIST_INSERT_HEAD(&budget->accounts, account, link);
	else if (account->bytes > 0 && bytes == 0)
		LIST_REMOVE(account, link);
	budget->total = budget->total - account->bytes + bytes;
	account->bytes = bytes;
}

void
et_http_charge(struct evhttp *http, struct et_http_account *account, size_t bytes)
{
	bool has_grown = bytes > account->bytes;
	set_bytes(&http->budget, account, bytes);
	struct et_http_account *victim = has_grown ? choose_victim(http) : NULL;
	if (victim == NULL)
		return;
	set_bytes(&http->budget, victim, 0);
	victim->evict(victim);
}

void
eventail_http_set_memory_limit(struct evhttp *http, ev_int64_t bytes)
{
	http->budget.limit = bytes < 0 ? UINT64_MAX : (uint64_t)bytes;
	http->budget.limit_chosen = true;
}
