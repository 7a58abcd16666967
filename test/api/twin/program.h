/* A random program: a base, a bystander, and one or more actors such as streams. */
#ifndef TEST_API_TWIN_PROGRAM_H
#define TEST_API_TWIN_PROGRAM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <event2/event.h>

/* What the programs of a test may do. Each program takes a random part of that, so that most are
 * simple and no feature always hides another. */
enum feature {
	BULK_INPUT = 1 << 0, /* Otherwise at most 4096 bytes are ever waiting to be read. */
	OUTPUT = 1 << 1,
	BULK_OUTPUT = 1 << 2,
	SWITCHES = 1 << 3, /* Enabling and disabling, and taking the write callback away. */
	MARKS = 1 << 4,
	CAPS = 1 << 5,
	TIMEOUTS = 1 << 6,
	STALLS = 1 << 7,
	HALF_CLOSES = 1 << 8,
	CLOSES = 1 << 9,
	FREES = 1 << 10,
	DEFERRED = 1 << 11,
	PRIORITIES = 1 << 12,
	ACTIVATIONS = 1 << 13,
	LOOP_FLAGS = 1 << 14,
	BASE_FLAGS = 1 << 15,
	LOOP_BREAKS = 1 << 16,
	DISPATCH_LIMITS = 1 << 17,
	CROWDS = 1 << 18,
	BUSY_BYSTANDER = 1 << 19, /* Otherwise it runs only when all else has come to rest. */
	HANDSHAKES = 1 << 20,
	PIPELINING = 1 << 21,
	EVERY_FEATURE = (1 << 22) - 1
};

/* The bystander sleeps for a multiple of this, so a timeout that is none never falls due with it.
 */
enum { PAUSE_MS = 10000 };

/* The order in which descriptors are served is not promised, so each actor has its own dice and its
 * own trace. */
struct actor {
	const struct role *role;
	uint64_t dice;
	FILE *trace;
	void *self;
};

struct role {
	void (*start)(struct actor *);
	/* Called from the bystander's callback, and between runs of the loop. */
	void (*act)(struct actor *, const char *occasion);
	/* Frees what it has on the base. */
	void (*stop)(struct actor *);
	/* Called once the base is gone. */
	void (*finish)(struct actor *);
};

void play_program(uint64_t seed, FILE *trace, const struct role *role, unsigned offered);

bool uses(enum feature feature);
int roll(struct actor *actor, int sides);
bool one_in(struct actor *actor, int times);
__attribute__((format(printf, 2, 3))) void record(struct actor *actor, const char *format, ...);

/* Breaks, continues or exits the loop. */
void disturb_loop(struct actor *actor);

/* How often the bystander has run. */
int bystander_runs(void);

#endif
