#include "dns/nameserver.h"

#include "dns/names.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { HEADER_SIZE = 12, QUERY_ROOM = 512 };

static void
serve(int fd)
{
	static const char counts[] = "\201\200\0\1\0\1\0\0\0\0";
	static const char record[] = "\300\14\0\1\0\1\0\0\0\74\0\4\300\0\2\1";
	char message[QUERY_ROOM + sizeof record];
	for (;;) {
		struct sockaddr_in peer;
		socklen_t size = sizeof peer;
		ssize_t len = recvfrom(fd, message, QUERY_ROOM, 0, (struct sockaddr *)&peer, &size);
		if (len < HEADER_SIZE)
			continue;
		memcpy(message + 2, counts, sizeof counts - 1);
		memcpy(message + len, record, sizeof record - 1);
		sendto(fd, message, len + sizeof record - 1, 0, (struct sockaddr *)&peer, size);
	}
}

struct sockaddr_in
start_nameserver(void)
{
	struct sockaddr_in address;
	int fd = udp_server_socket(&address);
	bench_check(fcntl(fd, F_SETFL, 0) == 0);
	pid_t parent = getpid(), child = fork();
	bench_check(child >= 0);
	if (child == 0) {
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
			serve(fd);
		_exit(0);
	}
	close(fd);
	return address;
}
