/* CPUs and descriptors for a run. */
#include "bench.h"
#include "run.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

static cpu_set_t other_cpus;

void
bench_pin(void)
{
	int cpu = sched_getcpu();
	bench_check(cpu >= 0 && sched_getaffinity(0, sizeof(other_cpus), &other_cpus) == 0);
	CPU_CLR(cpu, &other_cpus);

	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	bench_check(sched_setaffinity(0, sizeof(only), &only) == 0);
	bench_check(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }) == 0);
}

void
bench_use_other_cpu(void)
{
	if (CPU_COUNT(&other_cpus) == 0)
		bench_skip("needs a second CPU");
	bench_check(sched_setaffinity(0, sizeof(other_cpus), &other_cpus) == 0);
}

void
bench_need_fds(long count)
{
	enum { SPARE = 32 };
	struct rlimit limit;
	bench_check(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	rlim_t wanted = (rlim_t)count + SPARE;
	if (limit.rlim_cur >= wanted)
		return;
	limit.rlim_cur = wanted;
	if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
		bench_skip("the hard limit on open files is too low");
}

int
bench_idle_fd(void)
{
	int fd = eventfd(0, 0);
	bench_check(fd >= 0);
	return fd;
}
