/* What stands in for socketpair. */
#ifndef ET_SYS_WINDOWS_SOCKET_PAIR_H
#define ET_SYS_WINDOWS_SOCKET_PAIR_H

#include "sys/socket.h"

/* Two blocking TCP sockets that are connected to each other. 0 or -errno. */
int et_loopback_pair(et_socket_t pair[2], bool inheritable);

#endif
