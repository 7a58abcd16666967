/** @file
 * Bufferevents: a byte stream with an input buffer, an output buffer and callbacks.
 *
 * The loop fills the input and empties the output. The stream beneath may be a descriptor, the
 * other end of a pair, or another bufferevent seen through a filter. A new bufferevent has writing
 * enabled and reading disabled. Calls that return int give 0, or -1 on failure, unless noted. */
#ifndef EVENT2_BUFFEREVENT_H_INCLUDED_
#define EVENT2_BUFFEREVENT_H_INCLUDED_

#include <event2/event-config.h>

#include <sys/types.h>

#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;
struct evbuffer;
struct evdns_base;
struct event_base;
struct sockaddr;

/** @name Bits given to the event callback
 * After EOF, an error or a timeout on a socket, the direction named is disabled. @{ */
#define BEV_EVENT_READING 0x01   /**< It concerns input. */
#define BEV_EVENT_WRITING 0x02   /**< It concerns output. */
#define BEV_EVENT_EOF 0x10       /**< The peer has ended the stream. */
#define BEV_EVENT_ERROR 0x20     /**< Something failed; errno says what. */
#define BEV_EVENT_TIMEOUT 0x40   /**< Nothing moved within the time allowed. */
#define BEV_EVENT_CONNECTED 0x80 /**< A connect or handshake has succeeded. */
/** @} */

/** Told that input has arrived, or that output has been written. */
typedef void (*bufferevent_data_cb)(struct bufferevent *bev, void *ctx);

/** Told of anything else; `what` holds BEV_EVENT_* bits. */
typedef void (*bufferevent_event_cb)(struct bufferevent *bev, short what, void *ctx);

/** Options for the constructors. */
enum bufferevent_options {
	/** Own the descriptor or underlying bufferevent, and release it at teardown. */
	BEV_OPT_CLOSE_ON_FREE = (1 << 0),
	/** Guard the object and its buffers with one recursive lock. Threads must be set up. */
	BEV_OPT_THREADSAFE = (1 << 1),
	/** Queue callbacks on the loop, merging repeats, rather than calling them on the spot. */
	BEV_OPT_DEFER_CALLBACKS = (1 << 2),
	/** Drop the lock around callbacks. Needs BEV_OPT_DEFER_CALLBACKS. */
	BEV_OPT_UNLOCK_CALLBACKS = (1 << 3)
};

/* Sockets, pipes, terminals and files */

/** Wraps `fd`, which should be non-blocking, or -1 to supply one later. NULL on failure. */
EVENT2_EXPORT_SYMBOL
struct bufferevent *bufferevent_socket_new(struct event_base *base, evutil_socket_t fd,
                                           int options);

/** Starts connecting, first making a stream socket, which closes on exec, if there is no
 * descriptor. A NULL `address` means that the descriptor is connecting already. After 0, the event
 * callback later gets CONNECTED or ERROR, or TIMEOUT when the write timeout expires. After -1
 * nothing goes on: EAGAIN says that a Unix socket's server has a full queue, and the call may be
 * made again. */
EVENT2_EXPORT_SYMBOL
int bufferevent_socket_connect(struct bufferevent *bev, const struct sockaddr *address,
                               int address_len);

/** Looks up `hostname` and connects to the first of its addresses that answers. A silent one delays
 * the next by 250 ms; by its whole timeout if the program gave the socket or has asked for it. With
 * a NULL `dns` the lookup blocks. It gives -1 only for a pair, a port outside 1 to 65535 or a
 * family other than AF_INET, AF_INET6 and AF_UNSPEC. Other failures go to the event callback, which
 * may be before this returns unless callbacks are deferred. */
EVENT2_EXPORT_SYMBOL
int bufferevent_socket_connect_hostname(struct bufferevent *bev, struct evdns_base *dns, int family,
                                        const char *hostname, int port);

/** bufferevent_socket_connect_hostname_hints exists. */
#define EVENTAIL_HAVE_CONNECT_HOSTNAME_HINTS 1

/** As bufferevent_socket_connect_hostname, with the caller's hints for the lookup. */
EVENT2_EXPORT_SYMBOL
int bufferevent_socket_connect_hostname_hints(struct bufferevent *bev, struct evdns_base *dns,
                                              const struct evutil_addrinfo *hints,
                                              const char *hostname, int port);

/** The EVUTIL_EAI_* code if the latest connect by name failed in its lookup, else 0. */
EVENT2_EXPORT_SYMBOL
int bufferevent_socket_get_dns_error(struct bufferevent *bev);

/** Switches to another descriptor, or to none with -1, and cancels any connect. Buffers and
 * settings stay. The old descriptor is left open. A filter passes this down; a pair refuses. */
EVENT2_EXPORT_SYMBOL
int bufferevent_setfd(struct bufferevent *bev, evutil_socket_t fd);

/** bufferevent_replacefd exists. */
#define EVENTAIL_HAVE_BUFFEREVENT_REPLACEFD 1

/** As bufferevent_setfd, but closes the old descriptor, whatever the options. */
EVENT2_EXPORT_SYMBOL
int bufferevent_replacefd(struct bufferevent *bev, evutil_socket_t fd);

/** The descriptor at the bottom of the stream, or -1. */
EVENT2_EXPORT_SYMBOL
evutil_socket_t bufferevent_getfd(struct bufferevent *bev);

/** Moves a socket bufferevent that is not reading, writing or closing to another base. */
EVENT2_EXPORT_SYMBOL
int bufferevent_base_set(struct event_base *base, struct bufferevent *bev);

/* Settings */

/** The base that it was made with, or moved to. */
EVENT2_EXPORT_SYMBOL
struct event_base *bufferevent_get_base(struct bufferevent *bev);

/** Sets the priority of its I/O, timeouts and deferred callbacks. It fails for a pair or filter,
 * for a priority out of range, and while its I/O is queued to run. */
EVENT2_EXPORT_SYMBOL
int bufferevent_priority_set(struct bufferevent *bev, int priority);

/** Its priority, which starts as the base's middle one. */
EVENT2_EXPORT_SYMBOL
int bufferevent_get_priority(const struct bufferevent *bev);

/** Replaces all three callbacks and their argument. Any may be NULL. */
EVENT2_EXPORT_SYMBOL
void bufferevent_setcb(struct bufferevent *bev, bufferevent_data_cb readcb,
                       bufferevent_data_cb writecb, bufferevent_event_cb eventcb, void *cbarg);

/** Stores the callbacks and their argument through those pointers that are not NULL. */
EVENT2_EXPORT_SYMBOL
void bufferevent_getcb(struct bufferevent *bev, bufferevent_data_cb *readcb,
                       bufferevent_data_cb *writecb, bufferevent_event_cb *eventcb, void **cbarg);

/** Turns on EV_READ, EV_WRITE or both, and restarts their timeouts. On a socket, enabling
 * EV_WRITE with no output gives one write callback as soon as the socket is writable. */
EVENT2_EXPORT_SYMBOL
int bufferevent_enable(struct bufferevent *bev, short directions);

/** Turns off EV_READ, EV_WRITE or both. A deferred callback that is queued still runs. */
EVENT2_EXPORT_SYMBOL
int bufferevent_disable(struct bufferevent *bev, short directions);

/** The directions turned on, even if a watermark or rate limit has paused them. */
EVENT2_EXPORT_SYMBOL
short bufferevent_get_enabled(struct bufferevent *bev);

/** Sets how long reading, and writing while output waits, may go without progress. NULL or zero
 * means for ever. Expiry disables the direction and reports BEV_EVENT_TIMEOUT. */
EVENT2_EXPORT_SYMBOL
int bufferevent_set_timeouts(struct bufferevent *bev, const struct timeval *read_timeout,
                             const struct timeval *write_timeout);

/** Sets the marks for EV_READ, EV_WRITE or both; a `high` of 0 means none.
 *
 * Input: the read callback waits for `low` bytes, and reading pauses at `high`.
 * Output: the write callback waits until at most `low` bytes are left, and a filter on top stops
 * adding at `high`. */
EVENT2_EXPORT_SYMBOL
void bufferevent_setwatermark(struct bufferevent *bev, short directions, size_t low, size_t high);

/** Stores the marks of exactly one direction through those pointers that are not NULL. */
EVENT2_EXPORT_SYMBOL
int bufferevent_getwatermark(struct bufferevent *bev, short direction, size_t *low, size_t *high);

/* Data */

/** Queues a copy of `data`. A socket sends it after the running callback has returned. */
EVENT2_EXPORT_SYMBOL
int bufferevent_write(struct bufferevent *bev, const void *data, size_t size);

/** Moves all of `buf` to the end of the output, without copying. */
EVENT2_EXPORT_SYMBOL
int bufferevent_write_buffer(struct bufferevent *bev, struct evbuffer *buf);

/** Takes up to `size` bytes of input, and returns how many. */
EVENT2_EXPORT_SYMBOL
size_t bufferevent_read(struct bufferevent *bev, void *data, size_t size);

/** Moves all input to the end of `buf`, without copying. */
EVENT2_EXPORT_SYMBOL
int bufferevent_read_buffer(struct bufferevent *bev, struct evbuffer *buf);

/** The input buffer, for the caller to drain. It lives as long as `bev`. */
EVENT2_EXPORT_SYMBOL
struct evbuffer *bufferevent_get_input(struct bufferevent *bev);

/** The output buffer, for the caller to append to. It lives as long as `bev`. */
EVENT2_EXPORT_SYMBOL
struct evbuffer *bufferevent_get_output(struct bufferevent *bev);

/** How hard a flush, or a call to a filter function, should push. */
enum bufferevent_flush_mode {
	BEV_NORMAL = 0,  /**< Data may be held back for more to come. */
	BEV_FLUSH = 1,   /**< Pass on all that is held. */
	BEV_FINISHED = 2 /**< Pass on all that is held; no more will follow. */
};

/** Pushes data through a pair or filter in the given directions, enabled or not. It does nothing
 * to a socket. It returns 1 if a filter produced data, 0 otherwise, or -1 on failure. */
EVENT2_EXPORT_SYMBOL
int bufferevent_flush(struct bufferevent *bev, short directions, enum bufferevent_flush_mode mode);

/** Options for the two trigger calls. */
enum bufferevent_trigger_options {
	/** Call even if the low mark says not to. */
	BEV_TRIG_IGNORE_WATERMARKS = (1 << 16),
	/** Queue the call, even if this bufferevent does not defer its callbacks. */
	BEV_TRIG_DEFER_CALLBACKS = BEV_OPT_DEFER_CALLBACKS
};

/** Runs the read callback, the write callback or both, as if I/O had just happened. */
EVENT2_EXPORT_SYMBOL
void bufferevent_trigger(struct bufferevent *bev, short directions, int options);

/** Runs the event callback with `what`. */
EVENT2_EXPORT_SYMBOL
void bufferevent_trigger_event(struct bufferevent *bev, short what, int options);

/* Lifetime */

/** Clears the callbacks and drops a reference. Safe inside any callback. Unsent output is lost.
 * The descriptor is closed and the memory released later, by the loop or by event_base_free. */
EVENT2_EXPORT_SYMBOL
void bufferevent_free(struct bufferevent *bev);

/** Adds a reference, which keeps the object alive and working past bufferevent_free. */
EVENT2_EXPORT_SYMBOL
void bufferevent_incref(struct bufferevent *bev);

/** Drops a reference. It returns 1 if that was the last, else 0. */
EVENT2_EXPORT_SYMBOL
int bufferevent_decref(struct bufferevent *bev);

/** Takes a reference, and the lock if there is one. Calls may nest. */
EVENT2_EXPORT_SYMBOL
void bufferevent_lock(struct bufferevent *bev);

/** Undoes one bufferevent_lock. */
EVENT2_EXPORT_SYMBOL
void bufferevent_unlock(struct bufferevent *bev);

/* Filters and pairs */

/** What a filter function answers. */
enum bufferevent_filter_result {
	BEV_OK = 0,        /**< It made progress, and may be called again. */
	BEV_NEED_MORE = 1, /**< It can do nothing until more data comes. */
	BEV_ERROR = 2      /**< It failed. No event is raised for this. */
};

/** Consumes from `src` and appends to `dst`: about `dst_limit` bytes at most, unless that is -1. */
typedef enum bufferevent_filter_result (*bufferevent_filter_cb)(struct evbuffer *src,
                                                                struct evbuffer *dst,
                                                                ev_ssize_t dst_limit,
                                                                enum bufferevent_flush_mode mode,
                                                                void *ctx);

/** Makes a bufferevent that transforms the data of `underlying`, whose callbacks it takes over. A
 * NULL filter passes data unchanged. `free_context`, if given, gets `ctx` at teardown. The write
 * callback means that output was handed down, and may run inside the append. NULL on failure. */
EVENT2_EXPORT_SYMBOL
struct bufferevent *bufferevent_filter_new(struct bufferevent *underlying,
                                           bufferevent_filter_cb input_filter,
                                           bufferevent_filter_cb output_filter, int options,
                                           void (*free_context)(void *), void *ctx);

/** The bufferevent beneath a filter, or NULL for other kinds. */
EVENT2_EXPORT_SYMBOL
struct bufferevent *bufferevent_get_underlying(struct bufferevent *bev);

/** Makes two bufferevents, each of which reads what the other writes. Their callbacks are always
 * deferred. Freeing one tells the other nothing: flush it with BEV_FINISHED to send an EOF. */
EVENT2_EXPORT_SYMBOL
int bufferevent_pair_new(struct event_base *base, int options, struct bufferevent *pair[2]);

/** The other end of a pair. NULL if that has been freed, or for other kinds. */
EVENT2_EXPORT_SYMBOL
struct bufferevent *bufferevent_pair_get_partner(struct bufferevent *bev);

/* Rate limits. A bucket holds the bytes that may still be moved. It starts with one tick's rate,
 * gains that much each tick up to the burst, and pauses its direction while at or below zero.
 * Pairs and plain filters are not metered. */

/** The rates, bursts and tick length for a pair of buckets. */
struct ev_token_bucket_cfg;

/** Bufferevents that draw on shared buckets. */
struct bufferevent_rate_limit_group;

/** The largest rate or burst. */
#define EV_RATE_LIMIT_MAX EV_SSIZE_MAX

/** Rates are bytes per tick, from 1 up to their burst. A NULL `tick` is one second; ticks count in
 * whole milliseconds, and need at least one. NULL for values out of range, or lack of memory. */
EVENT2_EXPORT_SYMBOL
struct ev_token_bucket_cfg *ev_token_bucket_cfg_new(size_t read_rate, size_t read_burst,
                                                    size_t write_rate, size_t write_burst,
                                                    const struct timeval *tick);

/** Frees a configuration that no bufferevent uses any more. */
EVENT2_EXPORT_SYMBOL
void ev_token_bucket_cfg_free(struct ev_token_bucket_cfg *cfg);

/** Gives `bev` buckets of its own, or with NULL removes them. It keeps the pointer. */
EVENT2_EXPORT_SYMBOL
int bufferevent_set_rate_limit(struct bufferevent *bev, struct ev_token_bucket_cfg *cfg);

/** The pointer last given to bufferevent_set_rate_limit, or NULL. */
EVENT2_EXPORT_SYMBOL
const struct ev_token_bucket_cfg *bufferevent_get_token_bucket_cfg(const struct bufferevent *bev);

/** Caps each read. A size above 16384 also asks for reads of that size, up to 256 KiB, in place of
 * the usual 4096 bytes. 0 restores the default. */
EVENT2_EXPORT_SYMBOL
int bufferevent_set_max_single_read(struct bufferevent *bev, size_t size);

/** Caps each write. 0 restores the default, under which a stream socket takes all it can. */
EVENT2_EXPORT_SYMBOL
int bufferevent_set_max_single_write(struct bufferevent *bev, size_t size);

/** The cap on one read; 16384 if none was set. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t bufferevent_get_max_single_read(struct bufferevent *bev);

/** The cap on one write; 16384 if none was set. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t bufferevent_get_max_single_write(struct bufferevent *bev);

/** The level of its own read bucket, which may be negative; EV_SSIZE_MAX if it has none. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t bufferevent_get_read_limit(struct bufferevent *bev);

/** The level of its own write bucket, which may be negative; EV_SSIZE_MAX if it has none. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t bufferevent_get_write_limit(struct bufferevent *bev);

/** What one read may take now, given its cap, its bucket and its share of its group's. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t bufferevent_get_max_to_read(struct bufferevent *bev);

/** What one write may send now, given its cap, its bucket and its share of its group's. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t bufferevent_get_max_to_write(struct bufferevent *bev);

/** Charges its own read bucket; a negative amount refunds. -1 if it has no bucket. */
EVENT2_EXPORT_SYMBOL
int bufferevent_decrement_read_limit(struct bufferevent *bev, ev_ssize_t amount);

/** Charges its own write bucket; a negative amount refunds. -1 if it has no bucket. */
EVENT2_EXPORT_SYMBOL
int bufferevent_decrement_write_limit(struct bufferevent *bev, ev_ssize_t amount);

/** Makes a group with a copy of `cfg`. Its timer keeps the loop of `base` running until the group
 * is freed. Members may belong to other bases. NULL on failure. */
EVENT2_EXPORT_SYMBOL
struct bufferevent_rate_limit_group *
bufferevent_rate_limit_group_new(struct event_base *base, const struct ev_token_bucket_cfg *cfg);

/** Replaces the group's configuration with a copy of `cfg`, clipping its levels to the bursts. */
EVENT2_EXPORT_SYMBOL
int bufferevent_rate_limit_group_set_cfg(struct bufferevent_rate_limit_group *group,
                                         const struct ev_token_bucket_cfg *cfg);

/** Sets the least that a member may move at a time, however many members there are. The default is
 * 64 bytes, and it never exceeds the smaller rate. */
EVENT2_EXPORT_SYMBOL
int bufferevent_rate_limit_group_set_min_share(struct bufferevent_rate_limit_group *group,
                                               size_t share);

/** Frees a group. Every member must have left it or been freed. */
EVENT2_EXPORT_SYMBOL
void bufferevent_rate_limit_group_free(struct bufferevent_rate_limit_group *group);

/** Joins `group`, leaving any other. */
EVENT2_EXPORT_SYMBOL
int bufferevent_add_to_rate_limit_group(struct bufferevent *bev,
                                        struct bufferevent_rate_limit_group *group);

/** Leaves its group, if it is in one. */
EVENT2_EXPORT_SYMBOL
int bufferevent_remove_from_rate_limit_group(struct bufferevent *bev);

/** The level of the group's read bucket. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t bufferevent_rate_limit_group_get_read_limit(struct bufferevent_rate_limit_group *group);

/** The level of the group's write bucket. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t bufferevent_rate_limit_group_get_write_limit(struct bufferevent_rate_limit_group *group);

/** Charges the group's read bucket; a negative amount refunds. */
EVENT2_EXPORT_SYMBOL
int bufferevent_rate_limit_group_decrement_read(struct bufferevent_rate_limit_group *group,
                                                ev_ssize_t amount);

/** Charges the group's write bucket; a negative amount refunds. */
EVENT2_EXPORT_SYMBOL
int bufferevent_rate_limit_group_decrement_write(struct bufferevent_rate_limit_group *group,
                                                 ev_ssize_t amount);

/** Stores the bytes that members have really moved, through those pointers that are not NULL. */
EVENT2_EXPORT_SYMBOL
void bufferevent_rate_limit_group_get_totals(struct bufferevent_rate_limit_group *group,
                                             ev_uint64_t *total_read, ev_uint64_t *total_written);

/** Sets both totals to zero. */
EVENT2_EXPORT_SYMBOL
void bufferevent_rate_limit_group_reset_totals(struct bufferevent_rate_limit_group *group);

#ifdef __cplusplus
}
#endif

#endif
