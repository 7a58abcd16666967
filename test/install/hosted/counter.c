/* Two threads count under an evbuffer's lock. With an argument they count without it. */
#include <pthread.h>
#include <stdbool.h>

#include <event2/buffer.h>
#include <event2/thread.h>

enum { STEPS = 1000 };

static bool takes_lock;
static int total;

static void *
count(void *buffer)
{
	for (int i = 0; i < STEPS; i++) {
		if (takes_lock)
			evbuffer_lock(buffer);
		total++;
		if (takes_lock)
			evbuffer_unlock(buffer);
	}
	return NULL;
}

int
main(int argc, char **argv)
{
	takes_lock = argc == 1;
	if (evthread_use_pthreads() < 0)
		return 1;
	struct evbuffer *buffer = evbuffer_new();
	pthread_t other;
	if (evbuffer_enable_locking(buffer, NULL) < 0 ||
	    pthread_create(&other, NULL, count, buffer) != 0)
		return 1;
	count(buffer);
	pthread_join(other, NULL);
	evbuffer_free(buffer);
	return total != 2 * STEPS;
}
