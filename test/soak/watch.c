#include <stdio.h>
#include <sys/resource.h>

#include "soak.h"

enum { MIB = 1 << 20, CAP_BASE = 64 * MIB, CAP_PER_CONNECTION = 24 << 10 };

/* The run is cut into periods. The means of the first after warm-up and of the last are compared.
 */
enum { PERIODS = 6, WARM_UP_PERIODS = 2, SAMPLES_PER_PERIOD = 40, SAMPLES_PER_LINE = 10 };

/* In a shorter run, OpenSSL may still be setting itself up. */
enum { SHORTEST_TO_WARM_UP_MS = 6000 };

struct reading {
	double blocks, bytes, descriptors, peak_resident;
};

static struct reading means[PERIODS];
static struct event *timer;
static int samples, idle_descriptors;

static void
print_reading(const char *title, struct reading reading)
{
	printf("%s: %.0f descriptors, heap %.1f MiB in %.0f blocks, peak resident %.1f MiB\n",
	       title, reading.descriptors, reading.bytes / MIB, reading.blocks,
	       reading.peak_resident / MIB);
}

static void
await_next_sample(void)
{
	int64_t wait = plan.length_ms * (samples + 1) / PERIODS / SAMPLES_PER_PERIOD - elapsed_ms();
	REQUIRE(event_add(timer, MS(wait > 0 ? wait : 0)) == 0);
}

static void
sample(evutil_socket_t fd, short what, void *unused)
{
	struct reading now = { (double)heap_blocks(), (double)heap_bytes(), open_descriptors(),
		               (double)peak_resident_bytes() };
	struct reading *mean = &means[samples++ / SAMPLES_PER_PERIOD];
	mean->blocks += now.blocks / SAMPLES_PER_PERIOD;
	mean->bytes += now.bytes / SAMPLES_PER_PERIOD;
	mean->descriptors += now.descriptors / SAMPLES_PER_PERIOD;
	mean->peak_resident = now.peak_resident;
	if (samples % SAMPLES_PER_LINE == 0) {
		printf("%4.0f s ", (double)elapsed_ms() / 1000);
		print_reading("server", now);
	}
	if (samples < PERIODS * SAMPLES_PER_PERIOD)
		await_next_sample();
}

static bool
has_plain_malloc(void)
{
	return heap_blocks() > 0;
}

void
watch_start(void)
{
	rlim_t cap = CAP_BASE + (rlim_t)plan.connections * CAP_PER_CONNECTION;
	if (has_plain_malloc()) {
		REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){ cap, cap }) == 0);
		printf("%d peers for %.0f s; the server's address space is capped at %d MiB\n",
		       plan.connections, (double)plan.length_ms / 1000, (int)(cap / MIB));
	} else {
		puts("skipped: memory is not capped or measured with this allocator");
	}
	idle_descriptors = open_descriptors();
	REQUIRE((timer = evtimer_new(base, sample, NULL)) != NULL);
	await_next_sample();
}

/* The allowance is a share, and an amount for the noise of a small crowd. */
static void
require_flat(const char *what, double early, double late, double percent, double noise)
{
	if (late > early * (1 + percent / 100) + noise)
		fail("%s rose from %.0f to %.0f", what, early, late);
}

void
watch_finish(void)
{
	if (elapsed_ms() < plan.length_ms)
		fail("the peers left early");
	while (samples < PERIODS * SAMPLES_PER_PERIOD)
		sample(-1, 0, NULL);
	event_free(timer);

	struct reading early = means[WARM_UP_PERIODS], late = means[PERIODS - 1];
	print_reading("mean after warm-up", early);
	print_reading("mean at the end   ", late);
	require_flat("descriptors", idle_descriptors + plan.connections, late.descriptors, 0, 40);
	if (!has_plain_malloc() || plan.length_ms < SHORTEST_TO_WARM_UP_MS)
		return;

	/* On a busy machine, peers are slow to be replaced. */
	double crowd =
		late.descriptors > early.descriptors ? late.descriptors / early.descriptors : 1;
	require_flat("heap blocks", early.blocks * crowd, late.blocks, 2, 4000);
	require_flat("heap bytes", early.bytes * crowd, late.bytes, 3, 2 * MIB);
	require_flat("peak resident bytes", early.peak_resident * crowd, late.peak_resident, 10,
	             4 * MIB);
}
