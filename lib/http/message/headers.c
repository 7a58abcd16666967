#include "http/message/headers.h"

#include <errno.h>
#include <event2/http.h>

#include "sys/cache.h"

/* A header is three blocks, and a program may free, replace or shorten its strings. So all that is
 * known of the size of one that comes back is that it holds its text. A request's headers are
 * cached whole on those terms, in an order that gives the next request's first header the first
 * one's blocks, and so on: requests are much alike, so most texts then fit. */
enum {
	KEY_ROOM = 32,
	VALUE_ROOM = 160,
	WHOLE_SIZE = sizeof(struct evkeyval) + KEY_ROOM + VALUE_ROOM + 2 * ET_CACHE_OVERHEAD,
};

_Static_assert(sizeof(struct et_free_holder) == sizeof(struct evkeyval) &&
                       offsetof(struct et_free_holder, held) == offsetof(struct evkeyval, key),
               "a cached header keeps its strings where they are");

static void
free_blocks(struct evkeyval *header)
{
	et_free(header->key);
	et_free(header->value);
	et_cache_give(ET_FREE_LIST_HEADERS, header, sizeof *header);
}

/* Frees a header that lacks a string. */
static inline int
link_header(struct evkeyvalq *headers, struct evkeyval *header)
{
	if (et_unlikely(header->key == NULL || header->value == NULL)) {
		free_blocks(header);
		return -ENOMEM;
	}
	TAILQ_INSERT_TAIL(headers, header, next);
	return 0;
}

int
et_header_append_new(struct evkeyvalq *headers, struct et_span key, struct et_span value)
{
	struct evkeyval *header = et_cache_take(ET_FREE_LIST_HEADERS, sizeof *header);
	if (header == NULL)
		return -ENOMEM;
	header->key = et_strmemdup(key.data, key.len);
	header->value = et_strmemdup(value.data, value.len);
	return link_header(headers, header);
}

static inline char *
refill(char *block, size_t size, struct et_span text)
{
	if (et_unlikely(text.len >= size)) {
		et_free(block);
		return et_strmemdup(text.data, text.len);
	}
	block[text.len] = '\0';
	return memcpy(block, text.data, text.len);
}

int
et_header_append(struct evkeyvalq *headers, struct et_span key, struct et_span value)
{
	void *block = et_cache_reuse(ET_FREE_LIST_WHOLE_HEADERS, WHOLE_SIZE);
	if (block == NULL)
		return et_header_append_new(headers, key, value);
	const struct et_free_holder *holder = block;
	struct evkeyval *header = block;
	header->key = refill(header->key, holder->sizes[0], key);
	header->value = refill(header->value, holder->sizes[1], value);
	return link_header(headers, header);
}

static bool
keep_whole(struct et_cache *cache, struct evkeyval *header)
{
	if (et_hooks.caches_off || header->key == NULL || header->value == NULL)
		return false;
	size_t key_size = strlen(header->key) + 1, value_size = strlen(header->value) + 1;
	if (key_size > KEY_ROOM || value_size > VALUE_ROOM)
		return false;
	struct et_free_holder *holder = (struct et_free_holder *)header;
	holder->sizes[0] = (uint16_t)key_size;
	holder->sizes[1] = (uint16_t)value_size;
	return et_cache_keep(cache, ET_FREE_LIST_WHOLE_HEADERS, holder, WHOLE_SIZE);
}

void
et_header_recycle_all(struct evkeyvalq *headers)
{
	struct evkeyval *header, *rest, *reversed = NULL;
	TAILQ_FOREACH_SAFE(header, headers, next, rest) {
		TAILQ_NEXT(header, next) = reversed;
		reversed = header;
	}
	TAILQ_INIT(headers);
	struct et_cache *cache = et_cache_of_thread();
	for (header = reversed; header != NULL; header = rest) {
		rest = TAILQ_NEXT(header, next);
		if (!keep_whole(cache, header))
			free_blocks(header);
	}
}

/* Room doubles, so that a value of many lines costs no more than its length. */
static int
join_line(struct evkeyval *header, struct et_span more, struct et_header_fold *fold)
{
	if (fold->value != header->value)
		fold->len = fold->room = strlen(header->value);
	size_t len = fold->len, needed = len + more.len + 2;
	if (needed > fold->room) {
		char *grown = et_realloc(header->value, 2, needed);
		if (grown == NULL)
			return -ENOMEM;
		fold->value = header->value = grown;
		fold->room = 2 * needed;
	}

	if (len > 0)
		header->value[len++] = ' ';
	memcpy(header->value + len, more.data, more.len);
	fold->len = len + more.len;
	header->value[fold->len] = '\0';
	return 0;
}

int
et_header_add_field(struct evkeyvalq *headers, const struct et_http_field *field,
                    struct et_header_fold *fold)
{
	if (field->name.len > 0) {
		fold->value = NULL;
		return et_header_append(headers, field->name, field->value);
	}
	if (TAILQ_EMPTY(headers))
		return -EINVAL;
	struct evkeyval *last = ET_CONTAINER_OF(headers->tqh_last, struct evkeyval, next.tqe_next);
	return field->value.len > 0 ? join_line(last, field->value, fold) : 0;
}

void
et_header_free(struct evkeyvalq *headers, struct evkeyval *header)
{
	TAILQ_REMOVE(headers, header, next);
	free_blocks(header);
}

/* The first with this key, from `header` on. Most keys differ in their first letter. */
static struct evkeyval *
find(struct evkeyval *header, const char *key)
{
	for (; header != NULL; header = TAILQ_NEXT(header, next)) {
		if ((header->key[0] | 0x20) == (key[0] | 0x20) &&
		    evutil_ascii_strcasecmp(header->key, key) == 0)
			break;
	}
	return header;
}

void
et_header_remove_all(struct evkeyvalq *headers, const char *key)
{
	struct evkeyval *header, *rest = TAILQ_FIRST(headers);
	while ((header = find(rest, key)) != NULL) {
		rest = TAILQ_NEXT(header, next);
		et_header_free(headers, header);
	}
}

const char *
evhttp_find_header(const struct evkeyvalq *headers, const char *key)
{
	struct evkeyval *header = find(TAILQ_FIRST(headers), key);
	return header ? header->value : NULL;
}

int
evhttp_add_header(struct evkeyvalq *headers, const char *key, const char *value)
{
	struct et_span name = { key, strcspn(key, "\r\n") };
	struct et_span text = { value, strcspn(value, "\r\n") };
	if (key[name.len] != '\0' || value[text.len] != '\0')
		return -1;
	return et_header_append(headers, name, text) ? -1 : 0;
}

int
evhttp_remove_header(struct evkeyvalq *headers, const char *key)
{
	struct evkeyval *header = find(TAILQ_FIRST(headers), key);
	if (header == NULL)
		return -1;
	et_header_free(headers, header);
	return 0;
}

void
evhttp_clear_headers(struct evkeyvalq *headers)
{
	struct evkeyval *header, *rest;
	TAILQ_FOREACH_SAFE(header, headers, next, rest)
		free_blocks(header);
	TAILQ_INIT(headers);
}

static bool
lists(const char *value, const char *word)
{
	struct et_span list = et_span_of(value), item;
	while (et_http_take_item(&list, &item)) {
		if (et_http_is_word(item, word))
			return true;
	}
	return false;
}

static void
note_connection(struct et_header_summary *summary, const char *value)
{
	if (strcmp(value, "keep-alive") == 0) { /* As nearly every browser spells it. */
		summary->keep_alive = true;
		return;
	}
	struct et_span list = et_span_of(value), option;
	while (et_http_take_item(&list, &option)) {
		summary->close |= et_http_is_word(option, "close");
		summary->keep_alive |= et_http_is_word(option, "keep-alive");
	}
}

static void
note_length(struct et_header_summary *summary, const char *value)
{
	int64_t length = 0;
	if (!et_http_parse_length(et_span_of(value), &length) ||
	    (summary->has_length && length != summary->length))
		summary->doubtful_framing = true;
	summary->has_length = true;
	summary->length = length;
}

static void
note_codings(struct et_header_summary *summary, const char *value)
{
	struct et_span list = et_span_of(value), coding;
	summary->has_coding = true;
	while (et_http_take_item(&list, &coding)) {
		summary->doubtful_framing |= summary->chunked;
		summary->chunked = et_http_is_word(coding, "chunked");
	}
}

static void
note_expectation(struct et_header_summary *summary, const char *value)
{
	struct et_span list = et_span_of(value), expectation;
	while (et_http_take_item(&list, &expectation)) {
		if (et_http_is_word(expectation, "100-continue"))
			summary->expects_continue = true;
		else
			summary->expects_other = true;
	}
}

static bool
may_matter(const char *key)
{
	int initial = key[0] | 0x20;
	return (initial >= 'c' && initial <= 'h') || initial == 'p' || initial == 't';
}

struct et_header_summary
et_header_scan(const struct evkeyvalq *headers)
{
	struct et_header_summary summary = { 0 };
	const char *host = NULL;
	const struct evkeyval *header;
	TAILQ_FOREACH(header, headers, next) {
		if (!may_matter(header->key))
			continue;
		struct et_span key = et_span_of(header->key);
		if (et_http_is_word(key, "connection")) {
			note_connection(&summary, header->value);
		} else if (et_http_is_word(key, "content-length")) {
			note_length(&summary, header->value);
		} else if (et_http_is_word(key, "content-type")) {
			summary.has_type = true;
		} else if (et_http_is_word(key, "date")) {
			summary.has_date = true;
		} else if (et_http_is_word(key, "expect")) {
			note_expectation(&summary, header->value);
		} else if (et_http_is_word(key, "host")) {
			summary.doubtful_host |=
				host && evutil_ascii_strcasecmp(host, header->value);
			host = header->value;
		} else if (et_http_is_word(key, "proxy-connection")) {
			summary.has_proxy_connection = true;
			summary.proxy_keep_alive |= lists(header->value, "keep-alive");
		} else if (et_http_is_word(key, "transfer-encoding")) {
			note_codings(&summary, header->value);
		}
	}
	summary.doubtful_framing |= summary.has_length && summary.has_coding;
	return summary;
}

static bool
is_connection(const char *key)
{
	return (key[0] | 0x20) == 'c' && (key[1] | 0x20) == 'o' && (key[2] | 0x20) == 'n' &&
	       (strcmp(key, "Connection") == 0 || et_http_is_word(et_span_of(key), "connection"));
}

void
et_header_rescan_connection(struct et_header_summary *summary, const struct evkeyvalq *headers)
{
	struct et_header_summary now = { 0 };
	const struct evkeyval *header;
	TAILQ_FOREACH(header, headers, next) {
		if (is_connection(header->key))
			note_connection(&now, header->value);
	}
	summary->close = now.close;
	summary->keep_alive = now.keep_alive;
}
