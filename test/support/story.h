/* A record of what happened, which any thread may add to. */
#ifndef TEST_SUPPORT_STORY_H
#define TEST_SUPPORT_STORY_H

#include <stddef.h>

/* Adds a word to the test's story. story() returns the words since it was last called. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *story(void);

/* The same for a record of the caller's own. */
struct story_record {
	char current[1 << 16], taken[1 << 16];
	size_t len;
};

void story_add(struct story_record *into, const char *separator, const char *text);
const char *story_take(struct story_record *from);

#endif
