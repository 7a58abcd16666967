#include "buffers.h"

#include <fcntl.h>

enum { SAMPLE_SIZE = 4 << 20 };

struct evbuffer *buf, *other;

void
buffers_set_up(void)
{
	capture_log();
	buf = evbuffer_new();
	other = evbuffer_new();
	ck_assert(buf != NULL && other != NULL);
}

void
buffers_tear_down(void)
{
	if (buf != NULL)
		evbuffer_free(buf);
	if (other != NULL)
		evbuffer_free(other);
}

void
add_text(struct evbuffer *to, const char *text)
{
	ck_assert_int_eq(evbuffer_add(to, text, strlen(text)), 0);
}

void
add_extents(struct evbuffer *to, const char *parts)
{
	struct evbuffer *part = evbuffer_new();
	for (size_t len; *parts != '\0'; parts += len + (parts[len] == '|')) {
		len = strcspn(parts, "|");
		ck_assert(evbuffer_add(part, parts, len) == 0 &&
		          evbuffer_add_buffer(to, part) == 0);
	}
	evbuffer_free(part);
}

static const char *
join_extents(struct evbuffer *from, const char *separator)
{
	static char text[4096];
	struct iovec extents[32];
	int count = evbuffer_peek(from, -1, NULL, extents, COUNT(extents));
	size_t len = 0;
	text[0] = '\0';
	for (int i = 0; i < count && len < sizeof text; i++)
		if (extents[i].iov_len > 0)
			len += snprintf(text + len, sizeof text - len, "%s%.*s",
			                len ? separator : "", (int)extents[i].iov_len,
			                (char *)extents[i].iov_base);
	return text;
}

const char *
text_of(struct evbuffer *from)
{
	return join_extents(from, "");
}

const char *
extents_of(struct evbuffer *from)
{
	return join_extents(from, "|");
}

struct evbuffer_ptr
position(struct evbuffer *in, size_t pos)
{
	struct evbuffer_ptr ptr;
	ck_assert_int_eq(evbuffer_ptr_set(in, &ptr, pos, EVBUFFER_PTR_SET), 0);
	return ptr;
}

const char *
sample(size_t len)
{
	static char bytes[SAMPLE_SIZE];
	static size_t filled;
	if (len > SAMPLE_SIZE)
		ck_abort_msg("no sample is that long");
	for (; filled < len; filled++)
		bytes[filled] = (char)('a' + (filled + filled / 251) % 26);
	return bytes;
}

bool
holds(struct evbuffer *buffer, const char *bytes, size_t len)
{
	char *copy = malloc(len + 1);
	bool same = evbuffer_copyout(buffer, copy, len + 1) == (ev_ssize_t)len &&
	            memcmp(copy, bytes, len) == 0;
	free(copy);
	return same;
}

int
file_of(const char *bytes, size_t len)
{
	FILE *file = tmpfile();
	ck_assert_ptr_nonnull(file);
	int fd = dup(fileno(file));
	fclose(file);
	ck_assert_int_eq(pwrite(fd, bytes, len, 0), len);
	return fd;
}

bool
is_open(int fd)
{
	return fcntl(fd, F_GETFD) >= 0;
}

void
note_change(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *name)
{
	note("%s:%zu+%zu-%zu", (char *)name, info->orig_size, info->n_added, info->n_deleted);
}

void
note_cleanup(const void *data, size_t len, void *unused)
{
	note("clean:%.*s", (int)len, len > 0 ? (const char *)data : "");
}
