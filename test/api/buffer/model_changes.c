/* The calls that change a buffer's length. */
#include "model.h"

static const char *
pick_bytes(size_t len)
{
	return world.pool + pick(MODEL_POOL - len + 1);
}

static void
append(struct model *m, const char *bytes, size_t len)
{
	memcpy(m->bytes + m->len, bytes, len);
	m->len += len;
}

static void
prepend(struct model *m, const char *bytes, size_t len)
{
	memmove(m->bytes + len, m->bytes, m->len);
	memcpy(m->bytes, bytes, len);
	m->len += len;
}

static void
drain(struct model *m, size_t len)
{
	m->len -= len;
	memmove(m->bytes, m->bytes + len, m->len);
	m->maybe_unshareable &= m->len > 0;
}

/* Checks that a call failed if it was barred, and otherwise only for lack of memory. */
static bool
worked(bool succeeded, bool barred)
{
	EXPECT(succeeded ? !barred : barred || refused());
	return succeeded;
}

void
model_add(struct model *m, struct model *second)
{
	size_t len = pick_size();
	const char *bytes = pick_bytes(len);
	if (worked(evbuffer_add(m->buffer, bytes, len) == 0, m->end_frozen))
		append(m, bytes, len);
}

void
model_add_iovec(struct model *m, struct model *second)
{
	struct iovec vectors[3];
	size_t total = 0;
	for (int i = 0; i < COUNT(vectors); i++) {
		size_t len = pick_size() + (i == 1);
		vectors[i] = (struct iovec){ (char *)pick_bytes(len), len };
		total += len;
	}
	if (worked(evbuffer_add_iovec(m->buffer, vectors, COUNT(vectors)) == total, m->end_frozen))
		for (int i = 0; i < COUNT(vectors); i++)
			append(m, vectors[i].iov_base, vectors[i].iov_len);
}

void
model_printf(struct model *m, struct model *second)
{
	int len = (int)pick_size(), number = (int)pick(100000) - 50000;
	const char *text = pick_bytes(len);
	int added = evbuffer_add_printf(m->buffer, "%d:%.*s", number, len, text);
	if (worked(added >= 0, m->end_frozen)) {
		EXPECT(added == sprintf(m->bytes + m->len, "%d:%.*s", number, len, text));
		m->len += added;
	}
}

void
model_prepend(struct model *m, struct model *second)
{
	size_t len = pick_size();
	const char *bytes = pick_bytes(len);
	if (worked(evbuffer_prepend(m->buffer, bytes, len) == 0, m->front_frozen && len > 0))
		prepend(m, bytes, len);
}

void
model_expand(struct model *m, struct model *second)
{
	if (world.everything)
		worked(evbuffer_expand(m->buffer, pick_size()) == 0, false);
}

void
model_reserve(struct model *m, struct model *second)
{
	struct iovec vectors[3];
	size_t size = pick_size(), room = 0;
	int max = world.everything ? 1 + (int)pick(3) : 1;
	int count = evbuffer_reserve_space(m->buffer, (ev_ssize_t)size, vectors, max);
	if (!worked(count >= 0, m->end_frozen))
		return;
	EXPECT(count <= max);
	for (int i = 0; i < count; i++) {
		room += vectors[i].iov_len;
		size_t used = pick(3) ? pick_size() : 4096;
		memset(vectors[i].iov_base, '#', smaller(vectors[i].iov_len, 4096));
		vectors[i].iov_len = smaller(vectors[i].iov_len, used);
		memcpy(vectors[i].iov_base, pick_bytes(used), vectors[i].iov_len);
	}
	EXPECT(room >= size);
	if (world.everything && pick(8) == 0)
		return;
	if (world.everything && pick(4) == 0)
		count = (int)pick(count + 1);
	for (int i = 0; i < count; i++)
		append(m, vectors[i].iov_base, vectors[i].iov_len);
	EXPECT(evbuffer_commit_space(m->buffer, vectors, count) == 0);
}

/* The memory is freed here, so that the sanitizers see a cleanup that comes too soon. */
static void
release_copy(const void *data, size_t len, void *copy)
{
	EXPECT(data == copy);
	memset(copy, '#', len);
	free(copy);
	world.references--;
}

void
model_reference(struct model *m, struct model *second)
{
	size_t len = pick_size(), offset = world.everything ? pick(3) : 0;
	char *copy = memcpy(malloc(offset + len + 1), pick_bytes(offset + len), offset + len);
	int result = offset > 0 ? evbuffer_add_reference_with_offset(m->buffer, copy, offset, len,
	                                                             release_copy, copy)
	                        : evbuffer_add_reference(m->buffer, copy, len, release_copy, copy);
	if (worked(result == 0, m->end_frozen)) {
		append(m, copy + offset, len);
		world.references++;
	} else {
		free(copy);
	}
}

void
model_file(struct model *m, struct model *second)
{
	size_t len = pick_size(), offset = pick_bytes(len) - world.pool;
	struct evbuffer_file_segment *segment = world.pool_segments[pick(2)];
	if (!world.everything && m->end_frozen)
		return;
	int result = evbuffer_add_file_segment(m->buffer, segment, (ev_off_t)offset, (ev_off_t)len);
	if (worked(result == 0, m->end_frozen)) {
		append(m, world.pool + offset, len);
		m->maybe_unshareable = true;
	}
}

void
model_read(struct model *m, struct model *second)
{
	static char left[4096];
	size_t len = 1 + pick_size() % 4096, limit = 1 + pick_size();
	const char *bytes = pick_bytes(len);
	EXPECT(write(world.pipe[1], bytes, len) == (ssize_t)len);
	int got = evbuffer_read(m->buffer, world.pipe[0], (int)limit);
	if (worked(got >= 0, m->end_frozen)) {
		EXPECT((size_t)got == smaller(len, limit));
		append(m, bytes, got);
		len -= got;
	}
	EXPECT(len == 0 || read(world.pipe[0], left, sizeof left) == (ssize_t)len);
}

void
model_drain(struct model *m, struct model *second)
{
	size_t len = pick(20) ? pick_size() : SIZE_MAX, gone = smaller(len, m->len);
	if (worked(evbuffer_drain(m->buffer, len) == 0, m->front_frozen && gone > 0))
		drain(m, gone);
}

void
model_remove(struct model *m, struct model *second)
{
	static char out[MODEL_POOL];
	size_t len = pick_size(), gone = smaller(len, m->len);
	int got = evbuffer_remove(m->buffer, out, len);
	if (worked(got >= 0, m->front_frozen && gone > 0)) {
		EXPECT((size_t)got == gone && memcmp(out, m->bytes, gone) == 0);
		drain(m, gone);
	}
}

void
model_readln(struct model *m, struct model *second)
{
	int style = pick(4) ? world.step / 64 % 5 : (int)pick(5);
	size_t len = 1, ending;
	ev_ssize_t pos = model_find_eol(m, 0, style, &ending);
	char *line = evbuffer_readln(m->buffer, &len, style);
	if (!worked(line != NULL, pos < 0 || m->front_frozen)) {
		EXPECT(len == 0);
		return;
	}
	EXPECT(len == (size_t)pos && memcmp(line, m->bytes, len) == 0 && line[len] == '\0');
	drain(m, len + ending);
	(world.scarcity != NULL ? world.scarcity->free : free)(line);
}

void
model_write(struct model *m, struct model *second)
{
	static char out[MODEL_POOL];
	size_t limit = pick_size();
	int sent = evbuffer_write_atmost(m->buffer, world.pipe[1], (ev_ssize_t)limit);
	if (worked(sent > 0, m->front_frozen || m->len == 0 || limit == 0)) {
		EXPECT((size_t)sent <= limit && read(world.pipe[0], out, sizeof out) == sent);
		EXPECT(memcmp(out, m->bytes, sent) == 0);
		drain(m, sent);
	}
}

static void
move(struct model *from, struct model *to, size_t len,
     void (*put)(struct model *, const char *, size_t))
{
	put(to, from->bytes, len);
	to->maybe_unshareable |= from->maybe_unshareable;
	drain(from, len);
}

void
model_add_buffer(struct model *m, struct model *second)
{
	size_t len = m != second ? second->len : 0;
	bool barred = len > 0 && (m->end_frozen || second->front_frozen);
	if (worked(evbuffer_add_buffer(m->buffer, second->buffer) == 0, barred))
		move(second, m, len, append);
}

void
model_prepend_buffer(struct model *m, struct model *second)
{
	size_t len = m != second ? second->len : 0;
	bool barred = len > 0 && (m->front_frozen || second->front_frozen);
	if (worked(evbuffer_prepend_buffer(m->buffer, second->buffer) == 0, barred))
		move(second, m, len, prepend);
}

void
model_remove_buffer(struct model *m, struct model *second)
{
	size_t limit = pick_size(), len = m != second ? smaller(limit, second->len) : 0;
	int moved = evbuffer_remove_buffer(second->buffer, m->buffer, limit);
	if (len == 0 && moved < 0)
		EXPECT(m->end_frozen || second->front_frozen);
	else if (worked(moved == (int)len, len > 0 && (m->end_frozen || second->front_frozen)))
		move(second, m, len, append);
}

void
model_share(struct model *m, struct model *second)
{
	if (!world.everything)
		return;
	bool shared = evbuffer_add_buffer_reference(m->buffer, second->buffer) == 0;
	if (!shared && second->maybe_unshareable)
		return;
	if (worked(shared, second->len > 0 && (m == second || m->end_frozen))) {
		append(m, second->bytes, second->len);
		m->maybe_unshareable = true;
	}
}
