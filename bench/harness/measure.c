/* The CPU time and the memory of the measured process, which may be this one's parent. */
#include "bench.h"
#include "run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WARM_UP_SHARE = 5 };

static int64_t
read_clock(clockid_t clock)
{
	struct timespec now;
	bench_check(clock_gettime(clock, &now) == 0);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t
bench_cpu_ns(void)
{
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
	int64_t start = bench_cpu_ns();
	for (*spent_ns = 0; *spent_ns < budget_ns; *spent_ns = bench_cpu_ns() - start) {
		int64_t soonest_end = read_clock(CLOCK_MONOTONIC) + budget_ns - *spent_ns;
		do
			operations += batch(arg);
		while (read_clock(CLOCK_MONOTONIC) < soonest_end);
	}
	return operations;
}

long
bench_measure(long (*batch)(void *), void *arg)
{
	int64_t spent_ns;
	long warm_up = repeat(batch, arg, bench_run.budget_ns / WARM_UP_SHARE, &spent_ns);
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
