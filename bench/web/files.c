#include "files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The server ends without a chance to tidy up, so a helper outlives it to remove the file. */
static void
remove_after_run(const char *path)
{
	int alive[2];
	bench_check(pipe(alive) == 0);
	pid_t child = fork();
	bench_check(child >= 0);
	if (child > 0) {
		close(alive[0]);
		return;
	}
	close(alive[1]);
	bool ended = read(alive[0], &(char){ 0 }, 1) == 0;
	_exit(ended && unlink(path) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

const char *
store_file(struct bench_bytes contents)
{
	static char path[] = "/tmp/eventail-bench-XXXXXX";
	int fd = mkstemp(path);
	bench_check(fd >= 0);
	remove_after_run(path);
	bench_check(write(fd, contents.data, contents.len) == (ssize_t)contents.len);
	close(fd);
	return path;
}

void
send_file(struct evhttp_request *req, void *arg)
{
	const struct served_file *file = arg;
	struct stat status;
	int fd = open(file->path, O_RDONLY);
	struct evbuffer *body = evbuffer_new();
	bench_check(fd >= 0 && fstat(fd, &status) == 0 && body != NULL);
	if (file->asks_for_sendfile)
		evbuffer_set_flags(body, EVBUFFER_FLAG_DRAINS_TO_FD);
	bench_check(evbuffer_add_file(body, fd, 0, status.st_size) == 0);
	evhttp_add_header(evhttp_request_get_output_headers(req), "Content-Type", "text/plain");
	evhttp_send_reply(req, HTTP_OK, "OK", body);
	evbuffer_free(body);
}
