/* What the kernel takes: epoll alone, and a canned reply to whatever arrives, with no parsing. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "browser.h"

static void
watch(int epoll, int fd)
{
	struct epoll_event event = { EPOLLIN, { .fd = fd } };
	bench_check(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) == 0);
}

/* As long as evhttp's. */
static struct bench_bytes
reply_with(struct bench_bytes page)
{
	enum { HEAD_ROOM = 200 };
	char *reply = bench_alloc(1, HEAD_ROOM + page.len);
	int head = snprintf(reply, HEAD_ROOM,
	                    "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"
	                    "Date: Thu, 01 Jan 1970 00:00:00 GMT\r\nContent-Length: %zu\r\n\r\n",
	                    page.len);
	memcpy(reply + head, page.data, page.len);
	return (struct bench_bytes){ reply, head + page.len };
}

/* Accepted sockets block, which is no hindrance: each has one request at a time. */
static void
serve(const struct bench_workload *workload)
{
	static struct epoll_event ready[1024];
	static char request[4096];
	struct bench_client client = browser(workload->size, workload->variant);
	struct bench_bytes reply = reply_with(client.reply);
	int listener = bench_start_client(&client), epoll = epoll_create1(0);
	watch(epoll, listener);
	for (;;) {
		int count = epoll_wait(epoll, ready, BENCH_COUNT(ready), -1);
		for (int i = 0; i < count; i++) {
			int fd = ready[i].data.fd;
			if (fd == listener)
				watch(epoll, accept(listener, NULL, NULL));
			else if (recv(fd, request, sizeof request, 0) <= 0 ||
			         send(fd, reply.data, reply.len, 0) < 0)
				close(fd);
		}
	}
}

BENCH_WORKLOADS({ "http/get-1", serve, 1, SMALL_PAGE }, { "http/get-50", serve, 50, SMALL_PAGE },
                { "http/get-64k", serve, 50, 64 * 1024 })
