/* The calls that leave a buffer's contents as they are. */
#include "model.h"

/* Reaches `pos` in two steps. */
static struct evbuffer_ptr
walk_to(struct model *m, size_t pos)
{
	struct evbuffer_ptr ptr;
	size_t step = pick(pos + 1);
	EXPECT(evbuffer_ptr_set(m->buffer, &ptr, step, EVBUFFER_PTR_SET) == 0);
	EXPECT(evbuffer_ptr_set(m->buffer, &ptr, pos - step, EVBUFFER_PTR_ADD) == 0);
	EXPECT((size_t)ptr.pos == pos);
	return ptr;
}

static void
expect_copy(struct model *m, const struct evbuffer_ptr *from, size_t len)
{
	static char out[MODEL_POOL];
	size_t pos = from != NULL ? from->pos : 0, expected = smaller(len, m->len - pos);
	ev_ssize_t got = from != NULL ? evbuffer_copyout_from(m->buffer, from, out, len)
	                              : evbuffer_copyout(m->buffer, out, len);
	if (m->front_frozen && expected > 0)
		EXPECT(got == -1);
	else if (got >= 0 || !refused())
		EXPECT((size_t)got == expected && memcmp(out, m->bytes + pos, expected) == 0);
}

void
model_copyout(struct model *m, struct model *second)
{
	struct evbuffer_ptr from = walk_to(m, pick(m->len + 1));
	expect_copy(m, pick(2) ? &from : NULL, pick_size());
}

void
model_peek(struct model *m, struct model *second)
{
	struct iovec extents[16];
	size_t pos = pick(m->len + 1), len = pick_size(), end = smaller(pos + len, m->len);
	struct evbuffer_ptr from = walk_to(m, pos);
	int count = evbuffer_peek(m->buffer, (ev_ssize_t)len, &from, extents, COUNT(extents));
	if (count < 0 && refused())
		return;
	for (int i = 0; i < count && i < COUNT(extents); i++) {
		EXPECT(extents[i].iov_len > 0 ? pos < end : world.shows_empty_extents);
		EXPECT(pos + extents[i].iov_len <= m->len);
		EXPECT(memcmp(extents[i].iov_base, m->bytes + pos, extents[i].iov_len) == 0);
		pos += extents[i].iov_len;
	}
	EXPECT(count <= COUNT(extents) ? pos >= end : pos < end || world.shows_empty_extents);
}

void
model_pullup(struct model *m, struct model *second)
{
	ev_ssize_t size = pick(4) ? (ev_ssize_t)pick_size() : -1;
	size_t len = size < 0 ? m->len : (size_t)size;
	unsigned char *front = evbuffer_pullup(m->buffer, size);
	if (len == 0 || len > m->len) {
		EXPECT(front == NULL);
	} else if (front != NULL || !refused()) {
		EXPECT(front != NULL && memcmp(front, m->bytes, len) == 0);
		EXPECT(evbuffer_get_contiguous_space(m->buffer) >= len);
	}
}

/* Part of the contents, now and then with one byte changed. */
static size_t
pick_pattern(const struct model *m, char pattern[2048])
{
	size_t len = 1 + pick(pick(4) ? 12 : 2048);
	memcpy(pattern, len <= m->len ? m->bytes + pick(m->len - len + 1) : world.pool, len);
	if (pick(3) == 0)
		pattern[pick(len)] ^= 3;
	return len;
}

void
model_search(struct model *m, struct model *second)
{
	char pattern[2048];
	size_t len = pick_pattern(m, pattern), start = pick(2) ? pick(m->len + 1) : 0;
	size_t end = pick(2) ? start + pick(m->len - start + 1) : m->len;
	struct evbuffer_ptr from = walk_to(m, start), to = walk_to(m, end);
	struct evbuffer_ptr found =
		end < m->len ? evbuffer_search_range(m->buffer, pattern, len, &from, &to)
			     : evbuffer_search(m->buffer, pattern, len, &from);
	const char *match = memmem(m->bytes + start, end - start, pattern, len);
	EXPECT(found.pos == (match != NULL ? match - m->bytes : -1));
	if (match != NULL)
		expect_copy(m, &found, len);
}

void
model_find(struct model *m, struct model *second)
{
	char pattern[2048];
	size_t len = pick_pattern(m, pattern);
	const char *match = memmem(m->bytes, m->len, pattern, len);
	unsigned char *found = evbuffer_find(m->buffer, (unsigned char *)pattern, len);
	if (found == NULL)
		EXPECT(match == NULL || refused());
	else
		EXPECT(match != NULL && found - evbuffer_pullup(m->buffer, 1) == match - m->bytes);
}

static size_t
ending_at(const char *at, size_t left, int style)
{
	bool crlf = left >= 2 && at[0] == '\r' && at[1] == '\n';
	size_t run = 0;
	switch (style) {
	case EVBUFFER_EOL_ANY:
		while (run < left && (at[run] == '\r' || at[run] == '\n'))
			run++;
		return run;
	case EVBUFFER_EOL_CRLF:
		return crlf ? 2 : *at == '\n';
	case EVBUFFER_EOL_CRLF_STRICT:
		return crlf ? 2 : 0;
	default:
		return *at == (style == EVBUFFER_EOL_LF ? '\n' : '\0');
	}
}

ev_ssize_t
model_find_eol(const struct model *m, size_t start, int style, size_t *ending)
{
	*ending = 0;
	for (size_t pos = start; pos < m->len; pos++)
		if (m->bytes[pos] <= '\r' &&
		    (*ending = ending_at(m->bytes + pos, m->len - pos, style)) > 0)
			return (ev_ssize_t)pos;
	return -1;
}

void
model_search_eol(struct model *m, struct model *second)
{
	int style = world.step / 64 % 5;
	size_t start = pick(2) ? pick(m->len + 1) : 0, ending = 9, expected_ending;
	struct evbuffer_ptr from = walk_to(m, start);
	struct evbuffer_ptr found =
		evbuffer_search_eol(m->buffer, start ? &from : NULL, &ending, style);
	EXPECT(found.pos == model_find_eol(m, start, style, &expected_ending));
	EXPECT(ending == expected_ending);
	if (found.pos >= 0)
		expect_copy(m, &found, 8);
}
