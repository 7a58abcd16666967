#include "support/story.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static struct story_record words;
static pthread_mutex_t records_lock = PTHREAD_MUTEX_INITIALIZER;

void
story_add(struct story_record *into, const char *separator, const char *text)
{
	pthread_mutex_lock(&records_lock);
	char *end = into->current + into->len;
	snprintf(end, sizeof into->current - into->len, "%s%s", into->len ? separator : "", text);
	into->len += strlen(end);
	pthread_mutex_unlock(&records_lock);
}

const char *
story_take(struct story_record *from)
{
	pthread_mutex_lock(&records_lock);
	memcpy(from->taken, from->current, from->len);
	from->taken[from->len] = '\0';
	from->len = 0;
	pthread_mutex_unlock(&records_lock);
	return from->taken;
}

void
note(const char *format, ...)
{
	char word[4096];
	va_list values;
	va_start(values, format);
	vsnprintf(word, sizeof word, format, values);
	va_end(values);
	story_add(&words, " ", word);
}

const char *
story(void)
{
	return story_take(&words);
}
