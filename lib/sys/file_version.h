/* Noticing that a file has changed. */
#ifndef ET_SYS_FILE_VERSION_H
#define ET_SYS_FILE_VERSION_H

#include "sys/compiler.h"

/* It has no padding, so two can be compared as bytes. */
struct et_file_version {
	uint64_t device, number, size;
	int64_t modified_ns, changed_ns;
};

/* Follows links. False unless `path` leads to a regular file. */
bool et_file_version_of(const char *path, struct et_file_version *version);

#endif
