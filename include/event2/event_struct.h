/** @file
 * The layout of struct event, for programs that embed events in their own memory.
 *
 * Prefer the event_get_* calls to the fields. Those marked private mean nothing outside the
 * library. The links are laid out for the macros of <sys/queue.h>, but do not need that header. */
#ifndef EVENT2_EVENT_STRUCT_H_INCLUDED_
#define EVENT2_EVENT_STRUCT_H_INCLUDED_

#include <event2/keyvalq_struct.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @name The states in evcb_flags
 * @{ */
#define EVLIST_TIMEOUT 0x01      /**< Its timer is running. */
#define EVLIST_INSERTED 0x02     /**< It is watching a descriptor or a signal. */
#define EVLIST_SIGNAL 0x04       /**< Never set. */
#define EVLIST_ACTIVE 0x08       /**< Its callback is queued. */
#define EVLIST_INTERNAL 0x10     /**< It is the library's own housekeeping. */
#define EVLIST_ACTIVE_LATER 0x20 /**< Its callback will be queued after the next poll. */
#define EVLIST_FINALIZING 0x40   /**< A finalizer was asked for. */
#define EVLIST_INIT 0x80         /**< It has been assigned. */
#define EVLIST_ALL 0xff          /**< Every bit above. */
/** @} */

struct event;
struct event_base;

/** The part of an event that waits in a base's active queues. */
struct event_callback {
	struct {
		/** @cond private */
		struct event_callback *tqe_next;
		struct event_callback **tqe_prev;
		/** @endcond */
	} evcb_active_next;      /**< Private. */
	short evcb_flags;        /**< EVLIST_* bits. */
	ev_uint8_t evcb_pri;     /**< The priority; 0 is the most urgent. */
	ev_uint8_t evcb_closure; /**< Private. */
	union {
		/** The event's callback. */
		void (*evcb_callback)(evutil_socket_t, short, void *);
		/** @cond private */
		void (*evcb_selfcb)(struct event_callback *, void *);
		void (*evcb_evfinalize)(struct event *, void *);
		void (*evcb_cbfinalize)(struct event_callback *, void *);
		/** @endcond */
	} evcb_cb_union; /**< What to call: `evcb_callback`, unless the event is being finalized. */
	void *evcb_arg;  /**< The callback's last argument. */
};

/** An event. While it is neither added nor active the library holds no pointer to it, so its memory
 * may be freed or reused without any call. */
struct event {
	struct event_callback ev_evcallback; /**< Callback, priority and state. */
	union {
		/** @cond private */
		struct {
			struct event *tqe_next;
			struct event **tqe_prev;
		} ev_next_with_common_timeout;
		int min_heap_idx;
		/** @endcond */
	} ev_timeout_pos;      /**< Private. */
	evutil_socket_t ev_fd; /**< The descriptor or signal number; by custom -1 for a timer. */
	struct event_base *ev_base; /**< The base that it belongs to. */
	union {
		/** @cond private */
		struct {
			struct {
				struct event *le_next;
				struct event **le_prev;
			} ev_io_next;
			struct timeval ev_timeout;
		} ev_io;
		struct {
			struct {
				struct event *le_next;
				struct event **le_prev;
			} ev_signal_next;
			short ev_ncalls;
			short *ev_pncalls;
		} ev_signal;
		/** @endcond */
	} ev_;                     /**< Private. */
	short ev_events;           /**< The EV_* bits that it was assigned. */
	short ev_res;              /**< The EV_* bits of its latest activation. */
	struct timeval ev_timeout; /**< Its deadline, on the base's monotonic clock. */
};

/** The head of a TAILQ of events. */
struct event_list {
	struct event *tqh_first; /**< The first event, or NULL. */
	struct event **tqh_last; /**< Where the pointer to a further one would go. */
};

/** The head of a LIST of events. */
struct event_dlist {
	struct event *lh_first; /**< The first event, or NULL. */
};

#ifdef __cplusplus
}
#endif

#endif
