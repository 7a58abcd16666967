/* struct evhttp_uri. A parsed one is a single block; only a setter gives a part its own. */
#include <event2/http.h>

#include <string.h>

#include "sys/alloc.h"
#include "sys/text.h"
#include "wire/uri.h"

_Static_assert(EVHTTP_URI_NONCONFORMANT == ET_URI_ANY_BYTES &&
                       EVHTTP_URI_UNIX_SOCKET == ET_URI_ALLOW_SOCKET,
               "the public flags go to the codec as they are");

struct evhttp_uri {
	char *parts[ET_URI_PARTS];
	int port;
	unsigned flags;
	uint8_t separate_parts; /* A bit for each that is a block of its own. */
	bool host_lost_brackets;
	char parsed_text[];
};

static struct evhttp_uri *
new_uri(size_t text_room)
{
	struct evhttp_uri *uri = et_malloc(sizeof *uri + text_room);
	if (uri != NULL)
		*uri = (struct evhttp_uri){ .port = -1 };
	return uri;
}

struct evhttp_uri *
evhttp_uri_new(void)
{
	return new_uri(0);
}

static bool
strip_brackets(struct et_span *host, unsigned flags)
{
	if (!(flags & EVHTTP_URI_HOST_STRIP_BRACKETS) || host->len == 0 || host->data[0] != '[')
		return false;
	*host = (struct et_span){ host->data + 1, host->len - 2 };
	return true;
}

struct evhttp_uri *
evhttp_uri_parse_with_flags(const char *text, unsigned flags)
{
	if (text == NULL)
		return NULL;
	size_t len = strlen(text);
	struct et_uri split;
	if (!et_uri_split((struct et_span){ text, len }, flags, &split))
		return NULL;
	struct evhttp_uri *uri = new_uri(len + ET_URI_PARTS);
	if (uri == NULL)
		return NULL;

	uri->port = split.port;
	uri->flags = flags;
	uri->host_lost_brackets = strip_brackets(&split.parts[ET_URI_HOST], flags);
	char *room = uri->parsed_text;
	for (int i = 0; i < ET_URI_PARTS; i++) {
		struct et_span part = split.parts[i];
		if (part.data == NULL)
			continue;
		uri->parts[i] = memcpy(room, part.data, part.len);
		room += part.len;
		*room++ = '\0';
	}
	return uri;
}

struct evhttp_uri *
evhttp_uri_parse(const char *text)
{
	return evhttp_uri_parse_with_flags(text, 0);
}

static void
clear_part(struct evhttp_uri *uri, enum et_uri_part part)
{
	if (uri->separate_parts & 1 << part)
		et_free(uri->parts[part]);
	uri->separate_parts &= ~(1 << part);
	uri->parts[part] = NULL;
}

void
evhttp_uri_free(struct evhttp_uri *uri)
{
	if (uri == NULL)
		return;
	for (int part = 0; uri->separate_parts != 0; part++)
		clear_part(uri, part);
	et_free(uri);
}

void
evhttp_uri_set_flags(struct evhttp_uri *uri, unsigned flags)
{
	uri->flags = flags;
}

static int
set_part(struct evhttp_uri *uri, enum et_uri_part part, const char *text)
{
	if (text == NULL) {
		clear_part(uri, part);
		return 0;
	}
	struct et_span span = { text, strlen(text) };
	if (!et_uri_part_is_valid(part, span, uri->flags))
		return -1;
	bool lost_brackets = part == ET_URI_HOST && strip_brackets(&span, uri->flags);
	char *copy = et_strmemdup(span.data, span.len);
	if (copy == NULL)
		return -1;

	clear_part(uri, part);
	uri->parts[part] = copy;
	uri->separate_parts |= 1 << part;
	if (part == ET_URI_HOST)
		uri->host_lost_brackets = lost_brackets;
	return 0;
}

#define DEFINE_ACCESSORS(name, part)                                                               \
	const char *evhttp_uri_get_##name(const struct evhttp_uri *uri)                            \
	{                                                                                          \
		return uri->parts[part];                                                           \
	}                                                                                          \
	int evhttp_uri_set_##name(struct evhttp_uri *uri, const char *text)                        \
	{                                                                                          \
		return set_part(uri, part, text);                                                  \
	}

DEFINE_ACCESSORS(scheme, ET_URI_SCHEME)
DEFINE_ACCESSORS(userinfo, ET_URI_USERINFO)
DEFINE_ACCESSORS(host, ET_URI_HOST)
DEFINE_ACCESSORS(unixsocket, ET_URI_SOCKET)
DEFINE_ACCESSORS(path, ET_URI_PATH)
DEFINE_ACCESSORS(query, ET_URI_QUERY)
DEFINE_ACCESSORS(fragment, ET_URI_FRAGMENT)

int
evhttp_uri_get_port(const struct evhttp_uri *uri)
{
	return uri->port;
}

int
evhttp_uri_set_port(struct evhttp_uri *uri, int port)
{
	if (port < -1)
		return -1;
	uri->port = port;
	return 0;
}

/* A URI's text, gathered so that nothing is written unless all of it fits. */
struct pieces {
	struct et_span list[3 * (ET_URI_PARTS + 2)];
	size_t count, total_len;
};

static inline void
add_piece(struct pieces *pieces, const char *text)
{
	size_t len = strlen(text);
	if (len > 0)
		pieces->list[pieces->count++] = (struct et_span){ text, len };
	pieces->total_len += len;
}

static inline void
add_part(struct pieces *pieces, const char *before, const char *part, const char *after)
{
	if (part == NULL)
		return;
	add_piece(pieces, before);
	add_piece(pieces, part);
	add_piece(pieces, after);
}

#undef evhttp_uri_join

char *
evhttp_uri_join(struct evhttp_uri *uri, char *buf, size_t limit)
{
	if (uri == NULL || buf == NULL)
		return NULL;
	const char *host = uri->parts[ET_URI_HOST], *socket = uri->parts[ET_URI_SOCKET];
	const char *path = uri->parts[ET_URI_PATH];
	char port[sizeof "2147483647"];
	struct pieces pieces;
	pieces.count = pieces.total_len = 0;

	add_part(&pieces, "", uri->parts[ET_URI_SCHEME], ":");
	if (host != NULL || socket != NULL) {
		if (path != NULL && path[0] != '/' && path[0] != '\0')
			return NULL;
		add_piece(&pieces, "//");
		add_part(&pieces, "", uri->parts[ET_URI_USERINFO], "@");
	}
	if (socket != NULL) {
		add_part(&pieces, "unix:", socket, ":");
	} else if (host != NULL) {
		bool bare = uri->host_lost_brackets;
		add_part(&pieces, bare ? "[" : "", host, bare ? "]" : "");
		if (uri->port >= 0) {
			*et_write_decimal(port, (uint64_t)uri->port) = '\0';
			add_part(&pieces, ":", port, "");
		}
	}
	add_part(&pieces, "", path, "");
	add_part(&pieces, "?", uri->parts[ET_URI_QUERY], "");
	add_part(&pieces, "#", uri->parts[ET_URI_FRAGMENT], "");
	if (pieces.total_len >= limit)
		return NULL;

	char *end = buf;
	for (size_t i = 0; i < pieces.count; end += pieces.list[i++].len)
		memcpy(end, pieces.list[i].data, pieces.list[i].len);
	*end = '\0';
	return buf;
}
