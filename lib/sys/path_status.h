/* A path's attributes, in the struct stat that programs get by default. ev_stat holds one.
 *
 * Include this before any other header: it chooses the layout for the whole file. */
#ifndef ET_SYS_PATH_STATUS_H
#define ET_SYS_PATH_STATUS_H

#ifdef ET_LARGE_FILES_ARE_OURS
#undef _FILE_OFFSET_BITS
#endif

#include <stdbool.h>
#include <sys/stat.h>

/* Does not follow a final symbolic link. False if the path cannot be examined. */
bool et_path_status(const char *path, struct stat *status);

/* Compares all but the time of the last access. */
bool et_path_status_equal(const struct stat *a, const struct stat *b);

#endif
