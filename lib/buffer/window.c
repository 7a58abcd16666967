#include "buffer/window.h"

#include <errno.h>
#include <string.h>

#include "buffer/segment.h"
#include "sys/file.h"

/* A copy of half a window or more, or of a whole chain, goes straight to its target. */
enum { WINDOW = 16 * 1024, DIRECT = WINDOW / 2 };

struct et_window {
	size_t start, end; /* The indexes in the chain that it holds. */
	unsigned char bytes[];
};

static ssize_t
read_chain(const struct et_chain *chain, size_t index, void *out, size_t least, size_t most)
{
	int64_t offset;
	int fd = et_segment_chain_locate(chain, index, &offset);
	return et_file_read(fd, offset, out, least, most);
}

/* Windows are aligned, so that a small step back seldom leaves one. 0 or -errno. */
static int
move_window(struct et_foreign_chain *file, size_t index)
{
	struct et_chain *chain = &file->chain;
	if (file->window == NULL)
		file->window = et_malloc(sizeof *file->window + ET_MIN(chain->end, (size_t)WINDOW));
	if (file->window == NULL)
		return -ENOMEM;
	size_t start = index / WINDOW * WINDOW, most = ET_MIN(chain->end - start, (size_t)WINDOW);
	ssize_t got = read_chain(chain, start, file->window->bytes, index - start + 1, most);
	*file->window = (struct et_window){ start, start + ET_MAX(got, 0) };
	return got < 0 ? (int)got : 0;
}

const unsigned char *
et_window_view(struct et_chain *chain, size_t index, size_t *run)
{
	struct et_foreign_chain *file = et_chain_foreign(chain);
	if (file->window == NULL || index < file->window->start || index >= file->window->end) {
		int err = move_window(file, index);
		/* A search has no way to report a lack of memory. */
		if (err == -ENOMEM && read_chain(chain, index, &file->one_byte, 1, 1) == 1) {
			*run = 1;
			return &file->one_byte;
		}
		if (err != 0) {
			errno = -err;
			return NULL;
		}
	}
	*run = file->window->end - index;
	return file->window->bytes + (index - file->window->start);
}

int
et_window_copy(struct et_chain *chain, size_t index, void *out, size_t len)
{
	unsigned char *next = out;
	const unsigned char *view;
	size_t run;
	bool is_direct = len >= DIRECT || len == chain->end;
	while (len > 0 && !is_direct && (view = et_window_view(chain, index, &run)) != NULL) {
		run = ET_MIN(run, len);
		memcpy(next, view, run);
		next += run;
		index += run;
		len -= run;
	}
	ssize_t got = len > 0 ? read_chain(chain, index, next, len, len) : 0;
	return got < 0 ? (int)got : 0;
}
