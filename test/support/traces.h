/* Plays the same random programs on Eventail and, in a second copy of the test program, on the
 * system's library. TRACE_PROGRAMS=n plays more of them. */
#ifndef TEST_SUPPORT_TRACES_H
#define TEST_SUPPORT_TRACES_H

#include <stdint.h>
#include <stdio.h>

/* Plays the program of this seed, and writes all that it did and saw as one line. */
typedef void play_fn(uint64_t seed, FILE *trace);

/* For the one test with "same_traces" in its name. On the reference itself, it shows that a seed
 * alone decides a trace. */
void compare_traces(play_fn *play);

#endif
