#include <ev.h>

#include "pins.h"

#if defined(__x86_64__) && defined(__LP64__)

/* clang-format off */
static const struct pin pins[] = {
	SIZE(ev_watcher, 32), AT(ev_watcher, pending, 4), AT(ev_watcher, priority, 8),
	AT(ev_watcher, data, 16), AT(ev_watcher, cb, 24),
	SIZE(ev_watcher_list, 40), AT(ev_watcher_list, next, 32),
	SIZE(ev_watcher_time, 40), AT(ev_watcher_time, at, 32),
	SIZE(ev_io, 48), AT(ev_io, next, 32), AT(ev_io, fd, 40), AT(ev_io, events, 44),
	SIZE(ev_timer, 48), AT(ev_timer, at, 32), AT(ev_timer, repeat, 40),
	SIZE(ev_periodic, 64), AT(ev_periodic, at, 32), AT(ev_periodic, offset, 40),
	AT(ev_periodic, interval, 48), AT(ev_periodic, reschedule_cb, 56),
	SIZE(ev_signal, 48), AT(ev_signal, next, 32), AT(ev_signal, signum, 40),
	SIZE(ev_child, 56), AT(ev_child, next, 32), AT(ev_child, flags, 40), AT(ev_child, pid, 44),
	AT(ev_child, rpid, 48), AT(ev_child, rstatus, 52),
	SIZE(ev_stat, 400), AT(ev_stat, next, 32), AT(ev_stat, timer, 40),
	AT(ev_stat, interval, 88), AT(ev_stat, path, 96), AT(ev_stat, prev, 104),
	AT(ev_stat, attr, 248), AT(ev_stat, wd, 392),
	SIZE(ev_idle, 32),
	SIZE(ev_prepare, 32),
	SIZE(ev_check, 32),
	SIZE(ev_fork, 32),
	SIZE(ev_cleanup, 32),
	SIZE(ev_embed, 360), AT(ev_embed, other, 32),
	SIZE(ev_async, 40), AT(ev_async, sent, 32),
};
/* clang-format on */

TEST(public_structs_keep_libevs_layout)
{
	check_pins(pins, COUNT(pins));
}

#endif
