/*
 * The benchmark harness. A program is a set of workloads written for one API; each run of it
 * measures one workload and prints one figure. docs/benchmarks.md has the method.
 */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bench_workload {
	const char *name; /* "group/workload"; the same name in another program is a rival. */
	void (*run)(const struct bench_workload *);
	long size; /* These two mean what `run` wants them to. */
	int variant;
};

#define BENCH_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Registers a file's workloads: BENCH_WORKLOADS({ "group/name", run, size, variant }, ...) */
#define BENCH_WORKLOADS(...)                                                                       \
	__attribute__((constructor)) static void register_workloads(void)                          \
	{                                                                                          \
		static const struct bench_workload table[] = { __VA_ARGS__ };                      \
		bench_register(table, BENCH_COUNT(table));                                         \
	}
void bench_register(const struct bench_workload *table, size_t count);

/*
 * Calls `batch` for a warm-up and then until the run's CPU time is spent, and reports the time per
 * operation. A batch returns how many operations it did, and should take 10 µs or more, since the
 * clock is read between batches. Returns the sum of all batches, the warm-up included.
 */
long bench_measure(long (*batch)(void *), void *arg);

/* Reports how far resident memory grew between the two calls, per object. Use thousands. */
void bench_memory_begin(void);
void bench_memory_end(long objects);

/*
 * For a figure that the calls above do not give; less is better. The unit is "ns" per operation,
 * "bytes" or "ns-longest", which is a wait. The last two are taken once, and need not beat the
 * reference's.
 */
void bench_report(double value, const char *unit);
/* The CPU time of the measured process so far. */
int64_t bench_cpu_ns(void);
/* From now on, that is the time of the children that it has waited for. */
void bench_measure_children(void);
/* The CPU time that this run should measure for. */
int64_t bench_budget_ns(void);

/* Fails the run, and withholds its figure, unless the condition holds. */
#define bench_check(condition) ((condition) ? (void)0 : bench_fail(__FILE__, __LINE__, #condition))
_Noreturn void bench_fail(const char *file, int line, const char *condition);

/* Each of these ends the run as skipped if what it asks for is not to be had. */
void bench_need_function(const char *name);
void bench_need_fds(long count);
/* Gives the path of an installed program. */
const char *bench_need_program(const char *name);
/* Moves the calling thread off the CPU that the rest of the run is pinned to. */
void bench_use_other_cpu(void);

/* A descriptor that never becomes readable. Each call takes one more. */
int bench_idle_fd(void);

/* Zeroed memory, already resident. Never NULL. */
void *bench_alloc(size_t count, size_t size);

/* A number below `bound`, from a sequence that is the same in every run. */
static inline uint32_t
bench_random(uint32_t bound)
{
	static uint64_t state = 1;
	state = state * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(((state >> 32) * bound) >> 32);
}

#endif
