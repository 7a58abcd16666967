/* The seam between the engine and the kernel. A backend sees descriptors and bit masks: no events,
 * watchers, locks or callbacks. test/backend holds each one to this contract. */
#ifndef ET_BACKENDS_POLLER_H
#define ET_BACKENDS_POLLER_H

#include <limits.h>

#include "sys/clock.h"
#include "sys/compiler.h"

enum {
	/* Asked for and reported */
	ET_IN = 0x01,
	ET_OUT = 0x02,
	ET_RDHUP = 0x04, /* Needs ET_FEATURE_EARLY_CLOSE. */
	/* Asked for only; ignored without ET_FEATURE_EDGE */
	ET_EDGE = 0x08,
	ET_ONESHOT = 0x10, /* The first report silences the descriptor until its next update. */
	/* Reported only */
	ET_HUP = 0x20,
	ET_ERR = 0x40,
	ET_BADFD = 0x80, /* It is not open. Comes with ET_ERR. */

	ET_DIRECTIONS = ET_IN | ET_OUT | ET_RDHUP,
};

enum {
	/* The first four have the values of EV_FEATURE_*. */
	ET_FEATURE_EDGE = 0x01,
	ET_FEATURE_CONSTANT_TIME = 0x02,
	ET_FEATURE_ANY_FD = 0x04, /* update may give -EPERM for a regular file all the same. */
	ET_FEATURE_EARLY_CLOSE = 0x08,
	ET_FEATURE_LIVE_UPDATE = 0x10,  /* update may overlap another thread's wait. */
	ET_FEATURE_NO_TERMINALS = 0x20, /* It cannot watch terminals and some other devices. */
	ET_FEATURE_LATE_ERRORS = 0x40,  /* On it, libevent's event_add takes any descriptor. */
};

/* There, select alone can watch everything. */
#ifdef __APPLE__
#define ET_MACOS_FEATURES ET_FEATURE_NO_TERMINALS
#else
#define ET_MACOS_FEATURES 0
#endif

enum {
	ET_POLLER_PRECISE = 0x01 /* Do not round waits up to a millisecond, if it can be helped. */
};

#define ET_WAIT_FOREVER INT64_C(-1)

struct et_change {
	int fd;
	uint32_t generation; /* Comes back in each report. */
	uint8_t old_mask;    /* 0: thought not to be registered. The file may be another by now. */
	uint8_t new_mask;    /* 0: remove it. That succeeds even if it has been closed. */
	bool in_doubt;       /* A new file is as likely as the one that old_mask is about. */
};

struct et_ready {
	int fd;
	uint32_t generation;
	uint8_t mask;
};

struct et_poller;

struct et_backend {
	const char *name;
	unsigned features;
	/* NULL with errno on failure. */
	struct et_poller *(*open)(unsigned flags);
	/* Leaves state that is shared with a forked parent alone. */
	void (*close)(struct et_poller *poller);
	/* 0, or -errno with nothing changed. */
	int (*update)(struct et_poller *poller, const struct et_change *change);
	/* Whether the number still stands for the file that is registered as `entry`, which may be
	 * armed again. NULL for a poller that watches numbers rather than files. */
	bool (*holds)(struct et_poller *poller, const struct et_change *entry);
	/* The length of *batch, which lasts until the next wait, or -errno. A signal gives 0. */
	int (*wait)(struct et_poller *poller, int64_t timeout_ns, const struct et_ready **batch);
	/* A descriptor that is readable while a wait has something to report. May be NULL. */
	int (*descriptor)(struct et_poller *poller);
};

extern const struct et_backend et_epoll_backend, et_kqueue_backend, et_poll_backend,
	et_select_backend;
extern const struct et_backend et_afd_backend, et_win32_backend;

/* Those that were built, best first, ending in NULL. */
extern const struct et_backend *const et_backends[];

/* One that can be opened when the process has no descriptor to spare. */
extern const struct et_backend *const et_fallback_backend;

/* A wait as poll and epoll_wait take it: rounded up, so that it never ends early. */
static inline int
et_timeout_ms(int64_t timeout_ns)
{
	if (timeout_ns <= 0)
		return timeout_ns < 0 ? -1 : 0;
	return (int)ET_MIN((timeout_ns - 1) / ET_NS_PER_MS + 1, INT_MAX);
}

#endif
