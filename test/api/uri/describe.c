#include "describe.h"

#include <event2/keyvalq_struct.h>

#include <stdio.h>
#include <string.h>

enum { ROOM = 1024 };

static void
add_part(char *text, const char *name, const char *part)
{
	size_t len = strlen(text);
	if (part != NULL)
		snprintf(text + len, ROOM - len, "%s%s=%s", len ? " " : "", name, part);
}

const char *
parts_of(const struct evhttp_uri *uri)
{
	static char text[ROOM];
	if (uri == NULL)
		return "refused";
	char port[16];
	snprintf(port, sizeof port, "%d", evhttp_uri_get_port(uri));
	text[0] = '\0';
	add_part(text, "scheme", evhttp_uri_get_scheme(uri));
	add_part(text, "userinfo", evhttp_uri_get_userinfo(uri));
	add_part(text, "host", evhttp_uri_get_host(uri));
	add_part(text, "port", evhttp_uri_get_port(uri) == -1 ? NULL : port);
	add_part(text, "path", evhttp_uri_get_path(uri));
	add_part(text, "query", evhttp_uri_get_query(uri));
	add_part(text, "fragment", evhttp_uri_get_fragment(uri));
	return text;
}

const char *
joined(struct evhttp_uri *uri)
{
	static char text[ROOM];
	return evhttp_uri_join(uri, text, sizeof text) ? text : "refused";
}

const char *
pairs_of(int result, struct evkeyvalq *pairs)
{
	static char text[ROOM];
	snprintf(text, sizeof text, "%s", result == 0 ? "" : "refused");
	for (struct evkeyval *pair = pairs->tqh_first; pair != NULL; pair = pair->next.tqe_next) {
		size_t len = strlen(text);
		snprintf(text + len, sizeof text - len, "[%s|%s]", pair->key, pair->value);
	}
	evhttp_clear_headers(pairs);
	return text;
}
