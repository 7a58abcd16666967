/* What belongs to no one loop: the version, the allocator and fatal errors. */
#include <errno.h>
#include <limits.h>

#include "libev/state.h"

/* A program may hold its own copy of this through a copy relocation. Only files other than the one
 * that defines it are sure to reach that copy, so nothing here may use it. */
struct ev_loop *ev_default_loop_ptr;

static void *(*allocator)(void *block, long size);
static void (*on_system_error)(const char *message);

int
ev_version_major(void)
{
	return EV_VERSION_MAJOR;
}

int
ev_version_minor(void)
{
	return EV_VERSION_MINOR;
}

static void *
resize(void *block, size_t size)
{
	return size <= LONG_MAX ? allocator(block, (long)size) : NULL;
}

static void *
obtain(size_t size)
{
	return resize(NULL, size);
}

static void
give_back(void *block)
{
	allocator(block, 0);
}

void
ev_set_allocator(void *(*allocate)(void *block, long size))
{
	allocator = allocate;
	et_hooks.memory = allocate ? (struct et_memory_hooks){ obtain, resize, give_back }
	                           : (struct et_memory_hooks){ 0 };
}

void
et_ev_out_of_memory(void)
{
	et_fatal(ET_ABORT, "libev: out of memory");
}

void *
et_ev_grow(void *array, int *room, int index, size_t size)
{
	array = et_grow(array, room, index, size);
	if (array == NULL)
		et_ev_out_of_memory();
	return array;
}

void
ev_set_syserr_cb(void (*report)(const char *message))
{
	on_system_error = report;
}

void
et_ev_system_error(int err, const char *message)
{
	if (on_system_error == NULL)
		et_fatal(ET_ABORT, "%s: %s", message, strerror(-err));
	errno = -err;
	on_system_error(message);
}
