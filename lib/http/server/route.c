/* From a whole request to its handler. */
#include "http/server/server.h"

#include "sys/alloc.h"

struct et_http_route {
	struct et_http_route *next;
	struct et_http_handler handler;
	size_t len;
	char path[];
};

/* FNV-1a. Only the program adds paths, so a client cannot lengthen a bucket. */
static struct et_http_route **
bucket_of(const struct et_http_routes *routes, struct et_span path)
{
	uint32_t hash = 2166136261U;
	for (size_t i = 0; i < path.len; i++)
		hash = (hash ^ (unsigned char)path.data[i]) * 16777619U;
	return &routes->buckets[(hash ^ hash >> 16) & (routes->bucket_count - 1)];
}

/* The link that leads to the route, or NULL. */
static struct et_http_route **
find(const struct et_http_routes *routes, struct et_span path)
{
	if (routes->count == 0)
		return NULL;
	for (struct et_http_route **link = bucket_of(routes, path); *link; link = &(*link)->next) {
		if ((*link)->len == path.len && memcmp((*link)->path, path.data, path.len) == 0)
			return link;
	}
	return NULL;
}

static void
insert(struct et_http_routes *routes, struct et_http_route *route)
{
	struct et_http_route **bucket =
		bucket_of(routes, (struct et_span){ route->path, route->len });
	route->next = *bucket;
	*bucket = route;
	routes->count++;
}

static struct et_http_route *
unlink_route(struct et_http_routes *routes, struct et_http_route **link)
{
	struct et_http_route *route = *link;
	*link = route->next;
	routes->count--;
	return route;
}

static bool
grow(struct et_http_routes *routes)
{
	struct et_http_routes larger = { .bucket_count = ET_MAX(2 * routes->bucket_count, 16) };
	larger.buckets = et_calloc(larger.bucket_count, sizeof(struct et_http_route *));
	if (larger.buckets == NULL)
		return false;
	for (size_t i = 0; i < routes->bucket_count; i++) {
		while (routes->buckets[i] != NULL)
			insert(&larger, unlink_route(routes, &routes->buckets[i]));
	}
	et_free(routes->buckets);
	*routes = larger;
	return true;
}

void
et_http_free_routes(struct et_http_routes *routes)
{
	for (size_t i = 0; i < routes->bucket_count; i++) {
		while (routes->buckets[i] != NULL)
			et_free(unlink_route(routes, &routes->buckets[i]));
	}
	et_free(routes->buckets);
}

int
evhttp_set_cb(struct evhttp *http, const char *path, void (*cb)(struct evhttp_request *, void *),
              void *arg)
{
	struct et_span key = et_span_of(path);
	if (find(&http->routes, key) != NULL)
		return -1;
	if (http->routes.count == http->routes.bucket_count && !grow(&http->routes))
		return -2;
	struct et_http_route *route = et_malloc(sizeof *route + key.len);
	if (route == NULL)
		return -2;
	route->handler = (struct et_http_handler){ cb, arg };
	route->len = key.len;
	memcpy(route->path, key.data, key.len);
	insert(&http->routes, route);
	return 0;
}

int
evhttp_del_cb(struct evhttp *http, const char *path)
{
	struct et_http_route **link = find(&http->routes, et_span_of(path));
	if (link == NULL)
		return -1;
	et_free(unlink_route(&http->routes, link));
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
	struct et_http_route **link = find(&host->routes, path);
	et_free(decoded);
	return link ? &(*link)->handler : &host->fallback;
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
