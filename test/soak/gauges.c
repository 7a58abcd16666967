#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "soak.h"

static long blocks, bytes;

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

/* event_set_mem_functions would miss OpenSSL, and turn the library's caches off. */
#if defined __GLIBC__ && !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__ &&          \
	!defined SANITIZED
#include <malloc.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static void *
tally(void *block, int change)
{
	if (block != NULL) {
		blocks += change;
		bytes += change * (long)malloc_usable_size(block);
	}
	return block;
}

void *
malloc(size_t size)
{
	return tally(__libc_malloc(size), 1);
}

void *
calloc(size_t count, size_t size)
{
	return tally(__libc_calloc(count, size), 1);
}

void *
realloc(void *old, size_t size)
{
	void *block = __libc_realloc(tally(old, -1), size);
	tally(block == NULL && size > 0 ? old : block, 1);
	return block;
}

void
free(void *block)
{
	__libc_free(tally(block, -1));
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
#endif

long
heap_blocks(void)
{
	return blocks;
}

long
heap_bytes(void)
{
	return bytes;
}

int
open_descriptors(void)
{
	int count = 0;
	long limit = sysconf(_SC_OPEN_MAX); /* Valgrind keeps its own above it. */
#ifdef __linux__
	DIR *folder = opendir("/dev/fd");
	REQUIRE(folder != NULL);
	for (struct dirent *entry; (entry = readdir(folder)) != NULL;)
		count += entry->d_name[0] != '.' && atol(entry->d_name) < limit;
	closedir(folder);
	return count - 1;
#else
	for (int fd = 0; fd < limit && fd < 1 << 16; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
#endif
}

long
peak_resident_bytes(void)
{
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
	return usage.ru_maxrss;
#else
	return usage.ru_maxrss * 1024;
#endif
}
