#include "scene.h"

#include <stdlib.h>
#include <sys/wait.h>

struct ev_loop *the_loop;

void
scene_set_up(void)
{
	the_loop = ev_default_loop(0);
	ck_assert_ptr_nonnull(the_loop);
}

/* libev spins on a clock that stands exactly at a deadline. */
static void
tick(void)
{
	fake_time_advance_us(1);
}

void
scene_set_up_with_fake_time(void)
{
	fake_time_start();
	before_each_poll = tick;
	scene_set_up();
}

void
scene_tear_down(void)
{
	ev_loop_destroy(EV_DEFAULT_UC);
}

void
note_name(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	note("%s", (const char *)watcher->data);
}

void
note_events(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	note("%s:%x", (const char *)watcher->data, (unsigned)events);
}

void
prepare_watcher(void *watcher, const char *name, any_callback *callback)
{
	ev_init((ev_watcher *)watcher, callback);
	((ev_watcher *)watcher)->data = (void *)name;
}

void
turn(void)
{
	ev_run(the_loop, EVRUN_NOWAIT);
}

const char *
next_story(void)
{
	const char *told;
	for (int turns = 0; *(told = story()) == '\0' && turns < 1000; turns++)
		ev_run(the_loop, EVRUN_ONCE);
	return told;
}

double
elapsed(void)
{
	return (double)fake_time_elapsed_us() * 1e-6;
}

void
let_pass(double seconds)
{
	fake_time_advance_us((int64_t)(seconds * 1e6));
}

bool
aborts(void (*body)(void))
{
	int status = status_of_child(body);
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

long blocks_in_use, allowance = -1;

void *
counting_allocator(void *block, long size)
{
	if (size == 0) {
		blocks_in_use -= block != NULL;
		free(block);
		return NULL;
	}
	if (allowance-- == 0)
		return NULL;
	blocks_in_use += block == NULL;
	return realloc(block, size);
}
