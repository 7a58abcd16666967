/* Random programs that stay where Eventail and libevent are meant to agree. */
#ifndef TEST_API_TRACE_PROGRAM_H
#define TEST_API_TRACE_PROGRAM_H

#include <stdint.h>
#include <stdio.h>

/* Plays the program of this seed, and writes all that it did and saw as one line. */
void play_program(uint64_t seed, FILE *trace);

#endif
