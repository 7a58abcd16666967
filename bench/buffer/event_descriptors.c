/* evbuffer_read, evbuffer_write and files, with both ends of a socket pair in one thread. */
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "buffers.h"

static int file;

static struct job *
job_with_sockets(const struct bench_workload *workload)
{
	struct job *job = job_new(workload);
	bench_check(socketpair(AF_UNIX, SOCK_STREAM, 0, job->fds) == 0);
	return job;
}

/* The variant is the limit for each read. */
static long
read_step(struct job *job)
{
	bench_check(write(job->fds[0], job->text, job->size) == (ssize_t)job->size);
	while (evbuffer_get_length(job->buffer) < job->size)
		bench_check(evbuffer_read(job->buffer, job->fds[1], job->variant) > 0);
	evbuffer_drain(job->buffer, job->size);
	return 1;
}

static void
read_socket(const struct bench_workload *workload)
{
	job_measure(job_with_sockets(workload), read_step);
}

static long
deliver(struct job *job)
{
	bench_check(evbuffer_write(job->buffer, job->fds[0]) == (int)job->size);
	bench_check(read(job->fds[1], job->scratch, job->size) == (ssize_t)job->size);
	return 1;
}

/* The variant is the number of adds. */
static long
write_step(struct job *job)
{
	for (int i = 0; i < job->variant; i++)
		evbuffer_add(job->buffer, job->text, job->size / job->variant);
	return deliver(job);
}

static void
write_socket(const struct bench_workload *workload)
{
	job_measure(job_with_sockets(workload), write_step);
}

static long
file_step(struct job *job)
{
	bench_check(evbuffer_add_file(job->buffer, dup(file), 0, (ev_off_t)job->size) == 0);
	return deliver(job);
}

static long
read_file_step(struct job *job)
{
	bench_check(evbuffer_add_file(job->buffer, dup(file), 0, -1) == 0);
	bench_check(evbuffer_remove(job->buffer, job->scratch, job->size) == (int)job->size);
	return 1;
}

/* The variant is the buffer's flags. */
static struct job *
job_with_file(const struct bench_workload *workload)
{
	struct job *job = job_with_sockets(workload);
	FILE *stream = tmpfile();
	bench_check(stream != NULL);
	file = fileno(stream);
	bench_check(write(file, job->text, job->size) == (ssize_t)job->size);
	evbuffer_set_flags(job->buffer, job->variant);
	return job;
}

static void
write_file(const struct bench_workload *workload)
{
	job_measure(job_with_file(workload), file_step);
}

static void
read_file(const struct bench_workload *workload)
{
	job_measure(job_with_file(workload), read_file_step);
}

/* clang-format off */
BENCH_WORKLOADS(
	{ "buffer/read-64", read_socket, 64, -1 },
	{ "buffer/read-64k", read_socket, 64 * KIB, -1 },
	{ "buffer/read-64k-at-once", read_socket, 64 * KIB, 64 * KIB },
	{ "buffer/write-64", write_socket, 64, 1 },
	{ "buffer/write-64k", write_socket, 64 * KIB, 64 },
	{ "buffer/file-2k", write_file, 2 * KIB },
	{ "buffer/file-64k", write_file, 64 * KIB },
	{ "buffer/file-1m", read_file, MIB },
	{ "buffer/sendfile-64k", write_file, 64 * KIB, EVBUFFER_FLAG_DRAINS_TO_FD })
/* clang-format on */
