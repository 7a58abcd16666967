/* Names of files. */
#ifndef ET_SYS_PATH_H
#define ET_SYS_PATH_H

enum { ET_PATH_MAX = 4096 };

/* A copy of `path` that names the same file from any working directory, or a plain copy if there
 * is none. For et_free; NULL if memory ran out. */
char *et_path_absolute(const char *path);

#endif
