/* A server's memory budget, for all the requests and messages that it is still receiving. */
#ifndef ET_HTTP_SERVER_BUDGET_H
#define ET_HTTP_SERVER_BUDGET_H

#include "sys/queue.h"

#include <event2/http.h>

#include "sys/compiler.h"

/* What one connection or session has taken of it. It starts as zeros, but for `evict`. */
struct et_http_account {
	/* Frees that memory and gives up on the message. The account is empty by then. */
	void (*evict)(struct et_http_account *account);
	uint64_t body_limit; /* Its connection's own, which may raise the default budget. */

	size_t bytes;
	LIST_ENTRY(et_http_account) link; /* While `bytes` is not 0. */
};

struct et_http_budget {
	LIST_HEAD(, et_http_account) accounts;
	uint64_t total, limit;
	bool limit_chosen;
};

/* Sets what the account holds. If it has grown and the server is over its budget, the largest
 * account is evicted. That may be this one, and may call the program. For the loop's thread. */
void et_http_charge(struct evhttp *http, struct et_http_account *account, size_t bytes);

#endif
