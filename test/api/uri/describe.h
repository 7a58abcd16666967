/* URIs and queries as text to compare. Each result lasts until the next call of its function. */
#ifndef TEST_API_URI_DESCRIBE_H
#define TEST_API_URI_DESCRIBE_H

#include <event2/http.h>

/* Such as "host=h port=80 path=/", or "refused" for NULL. */
const char *parts_of(const struct evhttp_uri *uri);

/* The joined text, or "refused". */
const char *joined(struct evhttp_uri *uri);

/* Such as "[a|1][b|2]", with "refused" in front if `result` is not 0. Clears `pairs`. */
const char *pairs_of(int result, struct evkeyvalq *pairs);

#endif
