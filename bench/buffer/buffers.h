/* What the evbuffer workloads share. Each is a step, repeated on one pair of buffers. */
#ifndef BENCH_BUFFERS_H
#define BENCH_BUFFERS_H

#include <stdlib.h>
#include <string.h>

#include <event2/buffer.h>

#include "harness/bench.h"

enum { KIB = 1024, MIB = 1024 * KIB };

struct job {
	struct evbuffer *buffer, *other;
	size_t size; /* The workload's, as is the variant. */
	int variant;
	char *text;    /* 4 MiB of random lower-case words. */
	char *scratch; /* As long. */
	int fds[2];
	long count;
	long (*step)(struct job *);
	int steps_per_batch;
};

struct job *job_new(const struct bench_workload *workload);

/* Measures `step`, which returns how many operations it did. */
void job_measure(struct job *job, long (*step)(struct job *));

/* Appends `len` bytes as extents of `piece` bytes, each with storage of its own. */
void add_in_extents(struct job *job, const char *bytes, size_t len, size_t piece);

/* Defines the workload function NAME, for a NAME_step that needs no setting up. */
#define PLAIN_WORKLOAD(name)                                                                       \
	static void name(const struct bench_workload *workload)                                    \
	{                                                                                          \
		job_measure(job_new(workload), name##_step);                                       \
	}

#endif
