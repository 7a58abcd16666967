/* What the harness's own files share. */
#ifndef BENCH_RUN_H
#define BENCH_RUN_H

#include <stdint.h>
#include <sys/types.h>

struct bench_run {
	const char *name;
	int64_t budget_ns;
	pid_t measured; /* Stays the server in a forked client. */
	double value;
	const char *unit; /* NULL until a figure is reported. */
};
extern struct bench_run bench_run;

/* Prints the reported figure and exits. */
_Noreturn void bench_finish(void);
_Noreturn void bench_skip(const char *reason);

/* Keeps this process and its children on one CPU, where a wake-up does not preempt the waker. */
void bench_pin(void);

#endif
