/* The two threads of the cross-thread workloads. */
#include "core.h"

#include <pthread.h>
#include <semaphore.h>

static struct {
	void (*loop)(void);
	void (*send)(int index);
	sem_t batch_done;
	long received;
} handoff;

void
handoff_received(void)
{
	if (++handoff.received % HANDOFF_SIZE == 0)
		sem_post(&handoff.batch_done);
}

static void *
run_loop(void *unused)
{
	handoff.loop();
	bench_check(!"the loop returned");
	return NULL;
}

static long
send_batch(void *unused)
{
	for (int i = 0; i < HANDOFF_SIZE; i++)
		handoff.send(i);
	bench_check(sem_wait(&handoff.batch_done) == 0);
	return HANDOFF_SIZE;
}

void
handoff_measure(const struct bench_workload *workload, void (*loop)(void), void (*send)(int index))
{
	handoff.loop = loop;
	handoff.send = send;
	bench_check(sem_init(&handoff.batch_done, 0, 0) == 0);
	pthread_t thread;
	bench_check(pthread_create(&thread, NULL, run_loop, NULL) == 0);
	if (workload->variant & OTHER_CPU)
		bench_use_other_cpu();
	long sent = bench_measure(send_batch, NULL);
	bench_check(handoff.received == sent);
}
