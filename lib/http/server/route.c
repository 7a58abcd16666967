/* From a whole request to its handler. */
#include "http/server/server.h"

#include "sys/alloc.h"

/* Only the program adds paths, so a client cannot lengthen a bucket. */
struct route {
	struct et_hash_entry entry;
	struct et_http_handler handler;
	size_t len;
	char path[];
};

static struct route *
find(const struct evhttp *http, struct et_span path)
{
	uint32_t hash = et_hash_text(path.data, path.len);
	for (struct et_hash_entry *entry = NULL;
	     (entry = et_hash_find(&http->routes, hash, entry)) != NULL;) {
		struct route *route = ET_CONTAINER_OF(entry, struct route, entry);
		if (route->len == path.len && memcmp(route->path, path.data, path.len) == 0)
			return route;
	}
	return NULL;
}

static void
free_route(struct et_hash_entry *entry)
{
	et_free(ET_CONTAINER_OF(entry, struct route, entry));
}

void
et_http_free_routes(struct evhttp *http)
{
	et_hash_clear(&http->routes, free_route);
}

int
evhttp_set_cb(struct evhttp *http, const char *path, void (*cb)(struct evhttp_request *, void *),
              void *arg)
{
	struct et_span key = et_span_of(path);
	if (find(http, key) != NULL)
		return -1;
	struct route *route = et_malloc(sizeof *route + key.len);
	if (route == NULL)
		return -2;
	route->handler = (struct et_http_handler){ cb, arg };
	route->len = key.len;
	memcpy(route->path, key.data, key.len);
	et_hash_add(&http->routes, &route->entry, et_hash_text(key.data, key.len));
	return 0;
}

int
evhttp_del_cb(struct evhttp *http, const char *path)
{
	struct route *route = find(http, et_span_of(path));
	if (route == NULL)
		return -1;
	et_hash_remove(&http->routes, &route->entry);
	free_route(&route->entry);
	return 0;
}

void
evhttp_set_gencb(struct evhttp *http, void (*cb)(struct evhttp_request *, void *), void *arg)
{
	http->fallback = (struct et_http_handler){ cb, arg };
}

/* NULL for lack of memory, as a guess could reach the wrong handler. */
static const struct et_http_handler *
handler_for_path(struct evhttp *host, const char *encoded)
{
	if (host->routes.count == 0)
		return &host->fallback;

	struct et_span path = et_span_of(encoded);
	char *decoded = NULL;
	if (memchr(path.data, '%', path.len) != NULL) {
		path.data = decoded = evhttp_uridecode(encoded, 0, &path.len);
		if (decoded == NULL)
			return NULL;
	}
	const struct route *route = find(host, path);
	et_free(decoded);
	return route ? &route->handler : &host->fallback;
}

/* NULL for lack of memory. */
static struct evhttp *
host_for(struct evhttp *http, struct evhttp_request *req)
{
	if (TAILQ_EMPTY(&http->vhosts))
		return http;
	const char *name = evhttp_request_get_host(req);
	if (name == NULL)
		return evhttp_find_header(req->input_headers, "Host") ? NULL : http;
	struct evhttp *host = et_http_find_host(http, name);
	return host ? host : http;
}

int
et_http_route(struct evhttp *http, struct evhttp_request *req, struct et_http_handler *handler)
{
	if ((http->allowed_methods & req->type) == 0)
		return HTTP_NOTIMPLEMENTED;
	struct evhttp *host = host_for(http, req);
	const struct et_http_handler *found =
		host ? handler_for_path(host, evhttp_uri_get_path(req->uri_elems)) : NULL;
	if (found == NULL)
		return HTTP_SERVUNAVAIL;
	*handler = *found;
	return found->call ? HTTP_OK : HTTP_NOTFOUND;
}
