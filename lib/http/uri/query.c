/* Query strings, taken apart into a queue of keys and values. */
#include "sys/queue.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>

#include <errno.h>
#include <string.h>

#include "http/message/headers.h"
#include "sys/alloc.h"
#include "wire/uri.h"

/* Adds the pair that `piece` holds. 0 or -errno. */
static int
add_pair(struct evkeyvalq *pairs, struct et_span piece, bool lenient)
{
	const char *equals = memchr(piece.data, '=', piece.len);
	struct et_span key = piece, value = { "", 0 };
	if (equals != NULL) {
		key.len = equals - piece.data;
		value = (struct et_span){ equals + 1, piece.len - key.len - 1 };
	}
	if (key.len == 0)
		return lenient ? 0 : -EINVAL;
	if (equals == NULL && !lenient)
		return -EINVAL;

	int err = et_header_append_new(pairs, key, value);
	if (err)
		return err;
	char *stored = TAILQ_LAST(pairs, evkeyvalq)->value;
	stored[et_uri_decode(value, true, stored)] = '\0';
	return 0;
}

struct numbered_pair {
	struct evkeyval *pair;
	size_t number;
};

static int
by_key_then_number(const void *left, const void *right)
{
	const struct numbered_pair *a = left, *b = right;
	int order = evutil_ascii_strcasecmp(a->pair->key, b->pair->key);
	return order != 0 ? order : (a->number > b->number) - (a->number < b->number);
}

/* It sorts, because the peer chooses how many pairs there are. 0 or -ENOMEM. */
static int
keep_last_of_each_key(struct evkeyvalq *pairs)
{
	struct evkeyval *pair;
	size_t count = 0;
	TAILQ_FOREACH(pair, pairs, next)
		count++;
	if (count < 2)
		return 0;
	struct numbered_pair *sorted = et_calloc(count, sizeof *sorted);
	if (sorted == NULL)
		return -ENOMEM;

	pair = TAILQ_FIRST(pairs);
	for (size_t i = 0; i < count; i++, pair = TAILQ_NEXT(pair, next))
		sorted[i] = (struct numbered_pair){ pair, i };
	qsort(sorted, count, sizeof *sorted, by_key_then_number);
	for (size_t i = 1; i < count; i++) {
		if (evutil_ascii_strcasecmp(sorted[i - 1].pair->key, sorted[i].pair->key) == 0)
			et_header_free(pairs, sorted[i - 1].pair);
	}
	et_free(sorted);
	return 0;
}

static int
parse(struct et_span query, struct evkeyvalq *pairs, unsigned flags)
{
	int err = 0;
	for (size_t at = 0; at < query.len && !err;) {
		struct et_span piece = { query.data + at, query.len - at };
		const char *ampersand = memchr(piece.data, '&', piece.len);
		if (ampersand != NULL)
			piece.len = ampersand - piece.data;
		err = add_pair(pairs, piece, flags & EVHTTP_URI_QUERY_NONCONFORMANT);
		at += piece.len + 1;
	}
	if (!err && (flags & EVHTTP_URI_QUERY_LAST_VAL))
		err = keep_last_of_each_key(pairs);
	if (!err)
		return 0;
	evhttp_clear_headers(pairs);
	errno = -err;
	return -1;
}

int
evhttp_parse_query_str_flags(const char *query, struct evkeyvalq *pairs, unsigned flags)
{
	TAILQ_INIT(pairs);
	/* Programs pass on the NULL that evhttp_uri_get_query gives for no query. */
	return parse((struct et_span){ query, query ? strlen(query) : 0 }, pairs, flags);
}

int
evhttp_parse_query_str(const char *query, struct evkeyvalq *pairs)
{
	return evhttp_parse_query_str_flags(query, pairs, 0);
}

int
evhttp_parse_query(const char *uri, struct evkeyvalq *pairs)
{
	TAILQ_INIT(pairs);
	struct et_uri split;
	if (uri == NULL || !et_uri_split((struct et_span){ uri, strlen(uri) }, 0, &split))
		return -1;
	return parse(split.parts[ET_URI_QUERY], pairs, 0);
}
