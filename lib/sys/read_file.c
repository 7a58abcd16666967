#include "sys/read_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "sys/alloc.h"

#ifdef _WIN32
enum { OPEN_FLAGS = O_RDONLY | O_NOINHERIT | O_BINARY };
#else
enum { OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NOCTTY };
#endif

enum { FIRST_ROOM = 4096 };

struct contents {
	char *text;
	size_t len, room;
};

static bool
grow(struct contents *contents)
{
	size_t half = contents->room ? contents->room : FIRST_ROOM / 2;
	char *text = et_realloc(contents->text, 2, half);
	if (text == NULL)
		return false;
	contents->text = text;
	contents->room = 2 * half;
	return true;
}

/* Leaves room for a NUL, since the last read had some and used none. */
static enum et_file_result
read_to_end(int fd, size_t limit, struct contents *contents)
{
	while (contents->len <= limit) {
		if (contents->len == contents->room && !grow(contents))
			return ET_FILE_NO_MEMORY;
		ssize_t got =
			read(fd, contents->text + contents->len, contents->room - contents->len);
		if (got == 0)
			return ET_FILE_OK;
		if (got > 0)
			contents->len += got;
		else if (errno != EINTR)
			return ET_FILE_CANNOT_READ;
	}
	errno = EFBIG;
	return ET_FILE_TOO_LARGE;
}

enum et_file_result
et_read_file(const char *path, size_t limit, char **text, size_t *len)
{
	int fd = open(path, OPEN_FLAGS);
	if (fd < 0)
		return ET_FILE_CANNOT_OPEN;

	struct contents contents = { 0 };
	enum et_file_result result = read_to_end(fd, limit, &contents);
	int saved_errno = errno;
	close(fd);
	if (result == ET_FILE_OK) {
		contents.text[contents.len] = '\0';
		*text = contents.text;
		*len = contents.len;
	} else {
		et_free(contents.text);
	}
	errno = saved_errno;
	return result;
}
