#include "buffers.h"

enum { TEXT_SIZE = 4 * MIB, SHORTEST_BATCH_NS = 100000 };

struct job *
job_new(const struct bench_workload *workload)
{
	struct job *job = bench_alloc(1, sizeof *job);
	*job = (struct job){ .buffer = evbuffer_new(),
		             .other = evbuffer_new(),
		             .size = workload->size,
		             .variant = workload->variant,
		             .text = bench_alloc(1, TEXT_SIZE),
		             .scratch = bench_alloc(1, TEXT_SIZE) };
	bench_check(job->buffer != NULL && job->other != NULL);
	for (size_t i = 0; i < TEXT_SIZE; i++)
		job->text[i] = (char)(bench_random(6) == 0 ? ' ' : 'a' + bench_random(26));
	return job;
}

static long
run_batch(void *arg)
{
	struct job *job = arg;
	long operations = 0;
	for (int i = 0; i < job->steps_per_batch; i++)
		operations += job->step(job);
	return operations;
}

void
job_measure(struct job *job, long (*step)(struct job *))
{
	job->step = step;
	step(job);
	for (job->steps_per_batch = 1;; job->steps_per_batch *= 2) {
		int64_t start = bench_cpu_ns();
		run_batch(job);
		if (bench_cpu_ns() - start >= SHORTEST_BATCH_NS)
			break;
	}
	bench_measure(run_batch, job);
}

void
add_in_extents(struct job *job, const char *bytes, size_t len, size_t piece)
{
	for (size_t done = 0; done < len; done += piece) {
		evbuffer_add(job->other, bytes + done, len - done < piece ? len - done : piece);
		bench_check(evbuffer_add_buffer(job->buffer, job->other) == 0);
	}
}
