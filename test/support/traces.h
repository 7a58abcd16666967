/* Plays the same random programs on Eventail and, in a second copy of the test program, on the
 * system's library. TRACE_PROGRAMS=n plays more of them. TRACE_SEED=n plays one, and prints its two
 * traces side by side. */
#ifndef TEST_SUPPORT_TRACES_H
#define TEST_SUPPORT_TRACES_H

#include <stdint.h>
#include <stdio.h>

/* Plays the program of this seed, and writes all that it did and saw as one line, with a space
 * between steps. */
typedef void play_fn(uint64_t seed, FILE *trace);

/* Once in a test, whose name must not be a part of another's. On the reference itself, it shows
 * that a seed alone decides a trace. */
void compare_traces(play_fn *play);
void compare_some_traces(play_fn *play, long programs);

#endif
