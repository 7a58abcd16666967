/* Questions about a descriptor of any kind that a program has handed us. */
#ifndef ET_SYS_DESCRIPTOR_H
#define ET_SYS_DESCRIPTOR_H

#include <stdbool.h>

bool et_fd_is_open(int fd);
bool et_fd_is_regular_file(int fd);

#endif
