/* A URI that parses joins into one with the same parts, which the setters accept too. Any text
 * survives escaping, alone and as the value in a query. The first byte gives the flags. */
#include "sys/queue.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"

static const struct {
	const char *(*get)(const struct evhttp_uri *);
	int (*set)(struct evhttp_uri *, const char *);
} parts[] = {
	{ evhttp_uri_get_scheme, evhttp_uri_set_scheme },
	{ evhttp_uri_get_userinfo, evhttp_uri_set_userinfo },
	{ evhttp_uri_get_unixsocket, evhttp_uri_set_unixsocket },
	{ evhttp_uri_get_path, evhttp_uri_set_path },
	{ evhttp_uri_get_query, evhttp_uri_set_query },
	{ evhttp_uri_get_fragment, evhttp_uri_set_fragment },
	{ evhttp_uri_get_host, evhttp_uri_set_host },
};

static bool
same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static void
check_uri(const char *text, unsigned flags)
{
	struct evhttp_uri *uri = evhttp_uri_parse_with_flags(text, flags);
	if (uri == NULL)
		return;
	size_t size = strlen(text) + 1;
	char *joined = malloc(size);
	fuzz_check(evhttp_uri_join(uri, joined, size) == joined);
	fuzz_check(evhttp_uri_join(uri, joined, strlen(joined)) == NULL);
	struct evhttp_uri *again = evhttp_uri_parse_with_flags(joined, flags);
	fuzz_check(again != NULL && evhttp_uri_get_port(again) == evhttp_uri_get_port(uri));
	for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
		const char *part = parts[i].get(uri);
		fuzz_check(same(part, parts[i].get(again)));
		bool may_lack_brackets = parts[i].set == evhttp_uri_set_host &&
		                         (flags & EVHTTP_URI_HOST_STRIP_BRACKETS);
		fuzz_check(parts[i].set(again, parts[i].get(again)) == 0 || may_lack_brackets);
		fuzz_check(same(part, parts[i].get(again)));
	}
	evhttp_uri_free(again);
	evhttp_uri_free(uri);
	free(joined);
}

static void
check_escaping(struct et_span bytes, const char *text, bool plus)
{
	size_t len;
	char *encoded = evhttp_uriencode(bytes.data, (ev_ssize_t)bytes.len, plus);
	char *decoded = evhttp_uridecode(encoded, plus, &len);
	fuzz_check(len == bytes.len && memcmp(decoded, bytes.data, len) == 0);

	size_t size = sizeof "/?key=" + strlen(encoded);
	char *target = malloc(size);
	struct evkeyvalq pairs;
	fuzz_check(snprintf(target, size, "/?key=%s", encoded) > 0);
	fuzz_check(evhttp_parse_query(target, &pairs) == 0);
	fuzz_check(same(evhttp_find_header(&pairs, "key"), text));
	evhttp_clear_headers(&pairs);

	char *html = evhttp_htmlescape(text);
	fuzz_check(strpbrk(html, "<>\"'") == NULL && strlen(html) >= strlen(text));
	free(html);
	free(target);
	free(decoded);
	free(encoded);
}

static void
check_query(const char *text, unsigned flags)
{
	struct evkeyvalq pairs;
	if (evhttp_parse_query_str_flags(text, &pairs, flags) != 0)
		fuzz_check(TAILQ_EMPTY(&pairs) && !(flags & EVHTTP_URI_QUERY_NONCONFORMANT));
	struct evkeyval *pair;
	TAILQ_FOREACH(pair, &pairs, next) {
		fuzz_check(pair->key[0] != '\0' && strpbrk(pair->key, "&=") == NULL);
		if (flags & EVHTTP_URI_QUERY_LAST_VAL)
			fuzz_check(evhttp_find_header(&pairs, pair->key) == pair->value);
	}
	evhttp_clear_headers(&pairs);
}

FUZZ_TARGET(uri)
{
	unsigned flags = fuzz_byte(&input);
	char *text = fuzz_string(input);
	check_uri(text, flags & 15);
	check_query(text, flags >> 4 & 3);
	check_escaping(input, text, flags & 64);
	free(text);
}
