/* POSIX's names for the times in struct stat, on a system that has its own. */
#ifndef ET_SYS_POSIX_STAT_TIMES_H
#define ET_SYS_POSIX_STAT_TIMES_H

#include <sys/stat.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#endif

#endif
