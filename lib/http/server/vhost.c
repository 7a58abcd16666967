/* Virtual hosts and their names. */
#include "http/server/server.h"

#include "sys/alloc.h"

struct et_http_alias {
	LIST_ENTRY(et_http_alias) link;
	char name[];
};

static struct et_http_alias *
find_alias(struct evhttp *http, const char *name)
{
	struct et_http_alias *alias;
	LIST_FOREACH(alias, &http->aliases, link) {
		if (evutil_ascii_strcasecmp(alias->name, name) == 0)
			break;
	}
	return alias;
}

static struct evhttp *
find_by_alias(struct evhttp *http, const char *name)
{
	if (find_alias(http, name) != NULL)
		return http;
	struct evhttp *vhost, *found;
	TAILQ_FOREACH(vhost, &http->vhosts, sibling_link) {
		if ((found = find_by_alias(vhost, name)) != NULL)
			return found;
	}
	return NULL;
}

/* On a mismatch only the latest star takes more, which keeps the work to length times length. */
static bool
matches(const char *pattern, const char *name)
{
	const char *after_star = NULL, *star_took_until = NULL;
	while (*name != '\0') {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_took_until = name;
		} else if (evutil_ascii_strncasecmp(pattern, name, 1) == 0) {
			pattern++;
			name++;
		} else if (after_star != NULL) {
			pattern = after_star;
			name = ++star_took_until;
		} else {
			return false;
		}
	}
	return pattern[strspn(pattern, "*")] == '\0';
}

static struct evhttp *
find_by_pattern(struct evhttp *http, const char *name)
{
	struct evhttp *vhost;
	TAILQ_FOREACH(vhost, &http->vhosts, sibling_link) {
		if (matches(vhost->pattern, name)) {
			struct evhttp *deeper = find_by_pattern(vhost, name);
			return deeper ? deeper : vhost;
		}
	}
	return NULL;
}

struct evhttp *
et_http_find_host(struct evhttp *http, const char *name)
{
	struct evhttp *host = find_by_alias(http, name);
	return host ? host : find_by_pattern(http, name);
}

static bool
is_within(const struct evhttp *http, const struct evhttp *ancestor)
{
	while (http != NULL && http != ancestor)
		http = http->parent;
	return http != NULL;
}

int
evhttp_add_virtual_host(struct evhttp *http, const char *pattern, struct evhttp *vhost)
{
	if (vhost->parent != NULL || !TAILQ_EMPTY(&vhost->sockets) || is_within(http, vhost))
		return -1;
	if ((vhost->pattern = et_strdup(pattern)) == NULL)
		return -1;
	vhost->parent = http;
	TAILQ_INSERT_TAIL(&http->vhosts, vhost, sibling_link);
	return 0;
}

int
evhttp_remove_virtual_host(struct evhttp *http, struct evhttp *vhost)
{
	if (vhost->parent != http)
		return -1;
	TAILQ_REMOVE(&http->vhosts, vhost, sibling_link);
	et_free(vhost->pattern);
	vhost->pattern = NULL;
	vhost->parent = NULL;
	return 0;
}

int
evhttp_add_server_alias(struct evhttp *http, const char *alias)
{
	size_t size = strlen(alias) + 1;
	struct et_http_alias *added = et_malloc(sizeof *added + size);
	if (added == NULL)
		return -1;
	memcpy(added->name, alias, size);
	LIST_INSERT_HEAD(&http->aliases, added, link);
	return 0;
}

static void
free_alias(struct et_http_alias *alias)
{
	LIST_REMOVE(alias, link);
	et_free(alias);
}

int
evhttp_remove_server_alias(struct evhttp *http, const char *alias)
{
	struct et_http_alias *found = find_alias(http, alias);
	if (found == NULL)
		return -1;
	free_alias(found);
	return 0;
}

void
et_http_free_hosts(struct evhttp *http)
{
	while (!LIST_EMPTY(&http->aliases))
		free_alias(LIST_FIRST(&http->aliases));
	while (!TAILQ_EMPTY(&http->vhosts))
		evhttp_free(TAILQ_FIRST(&http->vhosts));
	if (http->parent != NULL)
		evhttp_remove_virtual_host(http->parent, http);
}
