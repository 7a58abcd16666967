/* An allocator for the library that counts, refuses, and notices blocks that are not its own. */
#ifndef TEST_SUPPORT_MEMORY_H
#define TEST_SUPPORT_MEMORY_H

#include <stdbool.h>

#include <event2/event-config.h>

#ifndef EVENT__DISABLE_MM_REPLACEMENT

/* Call before the library has allocated anything. */
void watch_memory(void);

long live_blocks(void);
long live_bytes(void);

/* Releases a string that the library handed over. */
void free_watched(void *block);

/* Refuses the nth request from now, counting from 1, and no other. 0 refuses none. */
void refuse_allocation(long nth);
bool allocation_was_refused(void);

/* Plays `scene` undisturbed, then once for each of its allocations with that one refused. The scene
 * frees all that it made, and returns true if it finished or false if it was told of a failure. */
void refuse_each_allocation(bool (*scene)(void));

#endif
#endif
