/* Reading a whole file. */
#ifndef ET_SYS_READ_FILE_H
#define ET_SYS_READ_FILE_H

#include <stddef.h>

enum et_file_result {
	ET_FILE_OK,
	ET_FILE_CANNOT_OPEN,
	ET_FILE_CANNOT_READ,
	ET_FILE_TOO_LARGE,
	ET_FILE_NO_MEMORY,
};

/* Reads to the end, so pipes and /proc work too. On success `*text` is an et_malloc block of `*len`
 * bytes, at most `limit`, and a NUL. On failure errno is set and the two are left alone. */
enum et_file_result et_read_file(const char *path, size_t limit, char **text, size_t *len);

#endif
