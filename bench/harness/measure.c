/* The CPU time and the memory of the measured process, which may be this one's parent. */
#include "bench.h"
#include "run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

/* A workload that mostly waits, as for a delayed ACK, stops at this many times its budget. */
enum { WARM_UP_SHARE = 5, WALL_TIME_FACTOR = 5 };

static bool measures_children;

static int64_t
read_clock(clockid_t clock)
{
	struct timespec now;
	bench_check(clock_gettime(clock, &now) == 0);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void
bench_measure_children(void)
{
	measures_children = true;
}

static int64_t
children_cpu_ns(void)
{
	struct rusage used;
	bench_check(getrusage(RUSAGE_CHILDREN, &used) == 0);
	return (int64_t)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000000 +
	       (int64_t)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000;
}

int64_t
bench_budget_ns(void)
{
	return bench_run.budget_ns;
}

int64_t
bench_cpu_ns(void)
{
	if (measures_children)
		return children_cpu_ns();
	static clockid_t clock;
	static bool known;
	if (!known)
		bench_check(clock_getcpuclockid(bench_run.measured, &clock) == 0);
	known = true;
	return read_clock(clock);
}

void
bench_report(double value, const char *unit)
{
	bench_run.value = value;
	bench_run.unit = unit;
}

/* The CPU clock costs a system call, so the wall clock says when it is worth reading. */
static long
repeat(long (*batch)(void *), void *arg, int64_t budget_ns, int64_t *spent_ns)
{
	long operations = 0;
	int64_t start = bench_cpu_ns(), now = read_clock(CLOCK_MONOTONIC);
	int64_t latest_end = now + WALL_TIME_FACTOR * budget_ns;
	for (*spent_ns = 0; *spent_ns < budget_ns && now < latest_end;
	     *spent_ns = bench_cpu_ns() - start) {
		int64_t soonest_end = now + budget_ns - *spent_ns;
		do
			operations += batch(arg);
		while ((now = read_clock(CLOCK_MONOTONIC)) < soonest_end);
	}
	return operations;
}

/* Heaps, caches and TCP windows take a few batches to reach their size, however long a batch is. */
static long
run_first_batches(long (*batch)(void *), void *arg)
{
	enum { BATCHES = 3, LONGEST_NS = 100000000 };
	long operations = batch(arg);
	int64_t end = read_clock(CLOCK_MONOTONIC) + LONGEST_NS;
	for (int i = 1; i < BATCHES && read_clock(CLOCK_MONOTONIC) < end; i++)
		operations += batch(arg);
	return operations;
}

long
bench_measure(long (*batch)(void *), void *arg)
{
	int64_t spent_ns;
	long warm_up = run_first_batches(batch, arg);
	warm_up += repeat(batch, arg, bench_run.budget_ns / WARM_UP_SHARE, &spent_ns);
	long operations = repeat(batch, arg, bench_run.budget_ns, &spent_ns);
	bench_check(operations > 0);
	bench_report((double)spent_ns / (double)operations, "ns");
	return warm_up + operations;
}

/* Unlike the counters in statm and status, smaps_rollup is exact. */
static long
resident_bytes(void)
{
	static const char label[] = "Anonymous:";
	char line[256];
	snprintf(line, sizeof(line), "/proc/%d/smaps_rollup", (int)bench_run.measured);
	FILE *file = fopen(line, "r");
	bench_check(file != NULL);

	long kibibytes = -1;
	while (fgets(line, sizeof(line), file) != NULL)
		if (strncmp(line, label, strlen(label)) == 0)
			kibibytes = strtol(line + strlen(label), NULL, 10);
	fclose(file);
	bench_check(kibibytes >= 0);
	return kibibytes * 1024;
}

static long resident_at_begin;

void
bench_memory_begin(void)
{
	resident_at_begin = resident_bytes();
}

void
bench_memory_end(long objects)
{
	bench_report((double)(resident_bytes() - resident_at_begin) / (double)objects, "bytes");
}

void *
bench_alloc(size_t count, size_t size)
{
	void *memory = calloc(count, size);
	bench_check(memory != NULL);
	explicit_bzero(memory, count * size); /* calloc leaves fresh pages untouched. */
	return memory;
}
