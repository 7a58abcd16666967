/**
 * @file eventail.h
 * What Eventail has and no libevent does. All of it is opt-in.
 */
#ifndef EVENTAIL_H_INCLUDED_
#define EVENTAIL_H_INCLUDED_

#include <event2/event.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Eventail's own version, such as "0.2.0". event_get_version() gives the libevent it replaces. */
EVENT2_EXPORT_SYMBOL const char *eventail_version(void);

/** The calls for policies, statistics, the log of slow callbacks and the timeline exist. */
#define EVENTAIL_HAVE_SCHEDULING 1

/** What a base runs between two polls. */
enum eventail_policy {
	/** The most urgent level that has work, and no other. This is libevent's rule, and the
	   default. */
	EVENTAIL_POLICY_STRICT,
	/** Every level, most urgent first. A more urgent activation sends it back to the top. */
	EVENTAIL_POLICY_DRAIN,
	/**
	 * As strict, but a level that has been passed over for some turns running gets one
	 * callback, and a turn ends after 1024 callbacks from one level.
	 */
	EVENTAIL_POLICY_FAIR
};

/**
 * Sets the policy from the next turn on. `patience` is how many turns the fair policy lets a level
 * wait; 0 means 8. Returns 0, or -1 with errno.
 */
EVENT2_EXPORT_SYMBOL int eventail_base_set_policy(struct event_base *base,
                                                  enum eventail_policy policy, unsigned patience);

/** The policy that the program or EVENTAIL_POLICY has set. */
EVENT2_EXPORT_SYMBOL enum eventail_policy eventail_base_get_policy(struct event_base *base);

/** What a base, or one of its priorities, has done. The library's housekeeping is left out. */
struct eventail_stats {
	ev_uint64_t callbacks;           /**< How many have run. */
	ev_uint64_t callback_ns;         /**< The time spent in them. */
	ev_uint64_t longest_callback_ns; /**< The longest that one ran. */
	ev_uint64_t longest_wait_ns;     /**< The longest that one has been in its queue. */
	ev_uint64_t turns_passed_over;   /**< Turns in which a level had work, but a more urgent one
	                                    ran. */
	ev_uint64_t polls;               /**< How many there were; 0 for a single priority. */
	ev_uint64_t polling_ns;          /**< The time spent in them; 0 for a single priority. */
};

/** In place of a priority: all of them together. */
#define EVENTAIL_WHOLE_BASE (-1)

/** Starts counting from the next turn on, or pauses it. Returns 0, or -1 if memory ran out. */
EVENT2_EXPORT_SYMBOL int eventail_base_enable_stats(struct event_base *base, int on);

/** Fills in `stats`, from any thread. Returns 0, or -1 if counting is off or there is no such
 * priority. */
EVENT2_EXPORT_SYMBOL int eventail_base_get_stats(struct event_base *base, int priority,
                                                 struct eventail_stats *stats);

/** Sets all the statistics to zero. */
EVENT2_EXPORT_SYMBOL void eventail_base_reset_stats(struct event_base *base);

/**
 * Warns of each callback that runs, or waits in its queue, for longer than this; 0 stops it. At
 * most five lines of each kind are logged a second, and one for a callback that is still waiting.
 * Returns 0, or -1 if memory ran out.
 */
EVENT2_EXPORT_SYMBOL int eventail_base_log_slow(struct event_base *base, unsigned threshold_ms);

/**
 * Writes the base's polls and callbacks to a timeline that Perfetto opens; a NULL path stops it.
 *
 * A process has one such file, which its bases share. It is emptied when first opened, and ends at
 * `max_mib` MiB (0 means 64). A forked child, or a process that finds it in use, writes `path.PID`.
 * Returns 0, or -1 with errno: EBUSY if another base is writing to a different path.
 */
EVENT2_EXPORT_SYMBOL int eventail_base_trace(struct event_base *base, const char *path,
                                             unsigned max_mib);

struct evdns_base;
struct evdns_request;

/** eventail_dns_query and eventail_dns_sort_srv exist. */
#define EVENTAIL_HAVE_DNS_QUERY 1

/** Some types of DNS record. Any other may be asked for by its number. */
enum eventail_dns_type {
	EVENTAIL_DNS_A = 1,     /**< An IPv4 address, in `data`. */
	EVENTAIL_DNS_NS = 2,    /**< A nameserver, in `parsed.target`. */
	EVENTAIL_DNS_CNAME = 5, /**< What an alias stands for, in `parsed.target`. */
	EVENTAIL_DNS_SOA = 6,   /**< A zone's start of authority, in `parsed.soa`. */
	EVENTAIL_DNS_PTR = 12,  /**< A name, in `parsed.target`. */
	EVENTAIL_DNS_MX = 15,   /**< A mail server, in `parsed.mx`. */
	EVENTAIL_DNS_TXT = 16,  /**< Strings, in `parsed.txt`. */
	EVENTAIL_DNS_AAAA = 28, /**< An IPv6 address, in `data`. */
	EVENTAIL_DNS_SRV = 33,  /**< Where a service is, in `parsed.srv`. */
	EVENTAIL_DNS_ANY = 255  /**< Whatever types the server cares to give. */
};

/** An SRV record. */
struct eventail_dns_srv {
	ev_uint16_t priority; /**< The least is tried first. */
	ev_uint16_t weight;   /**< Its share among those of the same priority. */
	ev_uint16_t port;     /**< In host byte order. */
	const char *target;   /**< The host, or "." if the service is not offered. */
};

/** An MX record. */
struct eventail_dns_mx {
	ev_uint16_t preference; /**< The least is tried first. */
	const char *exchange;   /**< The host, or "." if the domain takes no mail. */
};

/** One string of a TXT record. */
struct eventail_dns_string {
	const char *bytes; /**< They may be any, NULs too. One more NUL follows them. */
	size_t len;        /**< At most 255. */
};

/** A TXT record. Long texts, such as SPF and DKIM, are its strings joined with nothing between. */
struct eventail_dns_txt {
	const struct eventail_dns_string *strings; /**< In order. */
	int count;                                 /**< How many there are. */
};

/** An SOA record. Its times are in seconds. */
struct eventail_dns_soa {
	const char *primary; /**< The zone's primary server. */
	const char *mailbox; /**< Its keeper's address, with a dot for the at sign. */
	ev_uint32_t serial;  /**< The zone's version. */
	ev_uint32_t refresh; /**< How often a secondary server checks that. */
	ev_uint32_t retry;   /**< How soon it checks again after a failure. */
	ev_uint32_t expire;  /**< How long it serves without a check. */
	ev_uint32_t minimum; /**< How long the absence of a name may be cached. */
};

/** The fields of a record, by its type. For a type that has none here, it is all zeros. */
union eventail_dns_parsed {
	const char *target;          /**< NS, CNAME and PTR. */
	struct eventail_dns_srv srv; /**< SRV. */
	struct eventail_dns_mx mx;   /**< MX. */
	struct eventail_dns_txt txt; /**< TXT. */
	struct eventail_dns_soa soa; /**< SOA. */
};

/** A DNS record. Names are whole, in the server's letter case and with no final dot; the root is
 * ".". Inside a label, a dot or a backslash follows a backslash, and a control character is a
 * backslash and three decimal digits. */
struct eventail_dns_record {
	const char *name; /**< Whose it is: the name that was found, or its alias's target. */
	int type;         /**< An eventail_dns_type, or another number. */
	ev_uint32_t ttl;  /**< The seconds for which it may be kept. */
	const unsigned char *data; /**< As it came, unaligned. Names in it may be compressed. */
	size_t data_len;           /**< For A and AAAA, at least one whole address. */
	union eventail_dns_parsed parsed; /**< Its fields. */
};

/** Receives a DNS_ERR_ value from the loop. On success there is at least one record, and `ttl` is
 * the least of theirs and their aliases'. The records last until it returns, and it may reorder
 * them. On failure `records` is NULL, and `ttl` is 0 or the seconds for which they are absent. */
typedef void (*eventail_dns_cb)(int result, struct eventail_dns_record *records, int count, int ttl,
                                void *arg);

/** Looks up the records of one `type`, with the search, retries and DNS_QUERY_ `flags` of
 * evdns_base_resolve_ipv4. Aliases are followed, unless the type is CNAME or ANY. The result is for
 * evdns_cancel_request. It is NULL, with no callback, in the same cases as there, and for a type
 * outside 1 to 65535. */
EVENT2_EXPORT_SYMBOL struct evdns_request *eventail_dns_query(struct evdns_base *dns,
                                                              const char *name, int type, int flags,
                                                              eventail_dns_cb cb, void *arg);

/** Puts SRV records in the order in which to try them (RFC 2782): by priority, and within one by
 * lot, with chances in proportion to their weights. Records of other types go last. */
EVENT2_EXPORT_SYMBOL void eventail_dns_sort_srv(struct eventail_dns_record *records, int count);

/** eventail_dns_watch_config exists. */
#define EVENTAIL_HAVE_DNS_WATCH_CONFIG 1

/** Makes a resolver follow changes to the resolv.conf that it read last and to the hosts files that
 * it has loaded, or stop. A change takes effect within about two seconds, and no lookup is lost. A
 * file that is gone, empty or half written leaves its last good settings, and what the program has
 * set by calls stays. Watching does not keep the loop running. Returns 0, or -1 if the resolver
 * has no event base. */
EVENT2_EXPORT_SYMBOL int eventail_dns_watch_config(struct evdns_base *dns, int on);
/** The calls that run work on a pool of threads exist. */
#define EVENTAIL_HAVE_WORK 1

/** A job. It exists from eventail_work_queue until its completion callback returns. */
struct eventail_work;

/** The slow part of a job, which runs on one of the pool's threads. */
typedef void (*eventail_work_fn)(void *arg);

/** A job's completion callback. `error` is 0 if the work ran to its end, or else ECANCELED. */
typedef void (*eventail_work_done_cb)(int error, void *arg);

/** In place of a priority: the one that a new event gets. */
#define EVENTAIL_MIDDLE_PRIORITY (-1)

/**
 * Runs `fn` on the base's pool of threads, and then `done` (unless NULL) in the base's loop,
 * exactly once. Until then the job keeps the loop running. `priority` is one of the base's: the
 * pool starts the most urgent job first, and `done` runs at that priority. The base needs no locks
 * for this, unless `fn` or another thread uses it.
 *
 * event_base_free waits for the jobs that are running, cancels the rest, and calls each `done`. In
 * a forked child, a job that had not finished completes with ECANCELED; the parent's goes on.
 *
 * Returns the job, or NULL with errno, and then neither function is called: ENOBUFS at the limit on
 * jobs, EAGAIN if the pool has no thread and cannot make one, EINVAL if there is no such priority,
 * ECANCELED if the base is being freed, or a lack of memory or descriptors.
 */
EVENT2_EXPORT_SYMBOL struct eventail_work *eventail_work_queue(struct event_base *base,
                                                               int priority, eventail_work_fn fn,
                                                               eventail_work_done_cb done,
                                                               void *arg);

/**
 * Takes back a job that has not started; its completion callback then gets ECANCELED, from the
 * loop. Returns 0, or -1 with EBUSY if it is too late, which changes nothing.
 */
EVENT2_EXPORT_SYMBOL int eventail_work_cancel(struct eventail_work *work);

/**
 * Sets how many threads the base's pool may start (at most 512; 0 means one for each CPU), and how
 * many jobs may be waiting or running (0 means 65536). Threads and jobs that exist already stay.
 * Returns 0, or -1 with errno.
 */
EVENT2_EXPORT_SYMBOL int eventail_work_set_limits(struct event_base *base, unsigned threads,
                                                  unsigned jobs);

/** What a base's pool has done. A job counts once its completion callback is called. */
struct eventail_work_stats {
	ev_uint64_t jobs;            /**< How many have run. */
	ev_uint64_t cancelled;       /**< How many have completed with ECANCELED instead. */
	ev_uint64_t job_ns;          /**< The time spent in them. */
	ev_uint64_t longest_job_ns;  /**< The longest that one ran. */
	ev_uint64_t longest_wait_ns; /**< The longest that one waited for a thread. */
};

/** As eventail_base_get_stats, for the jobs that were queued while statistics were on. */
EVENT2_EXPORT_SYMBOL int eventail_work_get_stats(struct event_base *base, int priority,
                                                 struct eventail_work_stats *stats);

struct evhttp_request;

/** The calls that pause and resume an HTTP body exist. */
#define EVENTAIL_HAVE_HTTP_PAUSE_BODY 1

/** Stops reading the body of `req`, so that the peer has to wait: an upload on a server (see
 * evhttp_set_newreqcb) or a download on a client. No chunk callback, handler or read timeout comes
 * until it is resumed. It may be called from the header callback on. A server does not free a
 * paused request when its client is lost: reply to it to free it. Returns 0, or -1 if no body is
 * being read. */
EVENT2_EXPORT_SYMBOL int eventail_http_pause_body(struct evhttp_request *req);

/** Goes on with a paused body, from the loop. Returns 0, or -1 if `req` has lost its connection. */
EVENT2_EXPORT_SYMBOL int eventail_http_resume_body(struct evhttp_request *req);

/** eventail_http_set_gone_cb exists. */
#define EVENTAIL_HAVE_HTTP_GONE_CB 1

/** On a server, calls `cb` once if the client closes its side or is lost before the reply to `req`
 * has been ended, or if the server refuses it without a handler. NULL withdraws it.
 *
 * The request stays valid, and the program still ends it with a reply, then or later. One that a
 * handler holds keeps its connection too; during an upload or a streamed reply it loses it. Freeing
 * the server or the connection does not call `cb`. Returns 0, or -1 if it is too late. */
EVENT2_EXPORT_SYMBOL int
eventail_http_set_gone_cb(struct evhttp_request *req,
                          void (*cb)(struct evhttp_request *req, void *arg), void *arg);

struct evhttp;

/** eventail_http_set_memory_limit exists. */
#define EVENTAIL_HAVE_HTTP_MEMORY_LIMIT 1

/** Sets how much memory a server may use, in all, for the requests and WebSocket messages that it
 * is still receiving; negative for no limit. Over it, the largest gets a 503 or a close. The
 * default is twice the body limit and at least 2 GiB, or none if bodies are unlimited. */
EVENT2_EXPORT_SYMBOL void eventail_http_set_memory_limit(struct evhttp *http, ev_int64_t bytes);

/** eventail_http_drain exists. */
#define EVENTAIL_HAVE_HTTP_DRAIN 1

/** Hears that a drain is over. `unfinished` is 0, or the number of connections and WebSocket
 * sessions that are still open at the deadline. It may free the server, which closes those. */
typedef void (*eventail_http_drain_cb)(struct evhttp *http, int unfinished, void *arg);

/** Winds a server down, from the loop. It closes and frees its listeners, closes idle connections,
 * lets requests in progress finish with `Connection: close`, and ends WebSockets with code 1001. It
 * calls `cb`, which may be NULL, once the last has gone or after `timeout`; NULL waits for ever.
 *
 * Until then the loop keeps running, and the server must be freed before its base. Freeing it
 * cancels the call. Handles of bound sockets stay valid, with no listener and descriptor -1.
 * Returns 0, or -1 with errno EALREADY for a second drain, EINVAL for a virtual host, or ENOMEM. */
EVENT2_EXPORT_SYMBOL int eventail_http_drain(struct evhttp *http, const struct timeval *timeout,
                                             eventail_http_drain_cb cb, void *arg);

struct evhttp_connection;

/** eventail_http_has_own_timeout exists. */
#define EVENTAIL_HAVE_HTTP_OWN_TIMEOUT 1

/** 1 if a client connection has been given a read or write timeout in place of the default, or 0.
 */
EVENT2_EXPORT_SYMBOL int eventail_http_has_own_timeout(const struct evhttp_connection *conn);

/** eventail_http_get_failure exists. */
#define EVENTAIL_HAVE_HTTP_FAILURE 1

/** Why a client's request got no response. */
enum eventail_http_failure {
	EVENTAIL_HTTP_NO_FAILURE,  /**< It got one, whatever its status, or none has ended yet. */
	EVENTAIL_HTTP_BAD_NAME,    /**< The lookup gave no address. */
	EVENTAIL_HTTP_REFUSED,     /**< Nothing listens there. */
	EVENTAIL_HTTP_UNREACHABLE, /**< Any other failure to connect, such as no route. */
	EVENTAIL_HTTP_BAD_CERTIFICATE, /**< It is not trusted, or is for another name. */
	EVENTAIL_HTTP_TLS_FAILED,      /**< Any other failure of TLS itself. */
	EVENTAIL_HTTP_TIMEOUT,         /**< Connecting, reading or writing, or at the deadline. */
	EVENTAIL_HTTP_HANG_UP,         /**< The connection ended before the response did. */
	EVENTAIL_HTTP_BAD_RESPONSE,    /**< It is malformed, or its head is over the limit. */
	EVENTAIL_HTTP_TOO_LARGE,       /**< Its body is over the limit. */
	EVENTAIL_HTTP_NO_MEMORY,       /**< An allocation failed. */
	EVENTAIL_HTTP_CANCELLED        /**< By evhttp_cancel_request, or the header callback. */
};

/** The outcome of the request that ended last on `conn`. Call it in that request's callbacks.
 * Unless `text` is NULL, it is set to a phrase for people, such as "bad certificate: hostname
 * mismatch", which lasts until another request ends or `conn` is freed. */
EVENT2_EXPORT_SYMBOL enum eventail_http_failure
eventail_http_get_failure(const struct evhttp_connection *conn, const char **text);

/** eventail_http_set_deadline exists. */
#define EVENTAIL_HAVE_HTTP_DEADLINE 1

/** Bounds the whole of a client's request: its wait in the queue, the lookup (with a resolver),
 * retries, the upload and the response. The time counts from evhttp_make_request, or from now if
 * that was called already. When it is up, the request fails with EVREQ_HTTP_TIMEOUT and the others
 * go on. NULL withdraws it. Returns 0, or -1 with errno: EINVAL for a server's request or a
 * negative time, or ENOMEM. */
EVENT2_EXPORT_SYMBOL int eventail_http_set_deadline(struct evhttp_request *req,
                                                    const struct timeval *timeout);

struct evbuffer;

/** The calls that stream a request's body exist. */
#define EVENTAIL_HAVE_HTTP_STREAM_BODY 1

/** Before evhttp_make_request: the body of `req` will come in pieces. They are sent as chunks,
 * unless the output headers have a Content-Length. `cb`, unless NULL, runs from the loop when the
 * first piece can be sent, and then whenever the pieces so far have been. So a program that writes
 * one for each call, then or later, needs constant memory. The request may end at any time, as when
 * the server refuses it, and must not be written to after its callback. Returns 0, or -1 with
 * errno. */
EVENT2_EXPORT_SYMBOL int
eventail_http_stream_body(struct evhttp_request *req,
                          void (*cb)(struct evhttp_request *req, void *arg), void *arg);

/** Moves all of `piece` to the end of a streamed body. No callback runs inside this call. Returns
 * 0, or -1 with errno: EINVAL if no body is open, EMSGSIZE if it would pass the Content-Length,
 * EPIPE if the server has stopped reading, or ENOMEM. After either of the last two, write no more:
 * cancel the request, or after EPIPE wait for its callback. */
EVENT2_EXPORT_SYMBOL int eventail_http_write_body(struct evhttp_request *req,
                                                  struct evbuffer *piece);

/** Ends a streamed body. It fails in the same ways, with EMSGSIZE if that is short of its length.
 */
EVENT2_EXPORT_SYMBOL int eventail_http_end_body(struct evhttp_request *req);

struct bufferevent;
struct evdns_base;
struct evkeyvalq;
struct evws_connection;
struct ssl_ctx_st;

/** eventail_ws_connect and the other eventail_ws_ calls exist. event2/ws.h has the rest. */
#define EVENTAIL_HAVE_WS_CLIENT 1

/** How to connect a WebSocket client. Start from all zeros, which are the defaults. Nothing in it
 * is used after eventail_ws_connect returns, but for the callbacks, `arg` and `dns`. */
struct eventail_ws_options {
	/** The server has accepted. `subprotocol` is NULL if it chose none. That and the response's
	 * `headers` last until this returns. */
	void (*on_open)(struct evws_connection *ws, const char *subprotocol,
	                const struct evkeyvalq *headers, void *arg);
	/** As ws_on_msg_cb. */
	void (*on_message)(struct evws_connection *ws, int type, const unsigned char *data,
	                   size_t len, void *arg);
	/** As ws_on_close_cb. It also runs if connecting fails; eventail_ws_get_close says why. */
	void (*on_close)(struct evws_connection *ws, void *arg);
	void *arg; /**< For those three. */

	/** For a wss URL, which is refused without it. Pass eventail_openssl_client_new, which
	 * verifies the certificate and the name, or a function of your own for another TLS library.
	 */
	struct bufferevent *(*new_tls)(struct event_base *base, const char *host,
	                               struct ssl_ctx_st *context, int options);
	struct ssl_ctx_st *tls_context; /**< For `new_tls`. NULL means the system's trust store. */

	struct evdns_base *dns;          /**< With NULL, looking up a name blocks. */
	const char *address;             /**< Where to connect, if not to the URL's host. */
	const struct evkeyvalq *headers; /**< More for the request, such as Origin. */
	const char *subprotocols;        /**< Those to offer, with commas between them. */
	const struct timeval *timeout;   /**< For the whole handshake. NULL means 60 seconds. */
	int options;                     /**< 0 or BEV_OPT_THREADSAFE, as for evws_new_session. */
};

/** Begins a session with the server at a ws or wss URL. No callback runs inside this call. Messages
 * may be sent at once, and wait for the handshake; closing or freeing the session abandons that.
 * Redirects are not followed. On failure it returns NULL with errno: EINVAL for a bad URL or a
 * header that is malformed or is the handshake's own, EPROTONOSUPPORT for wss with no `new_tls`, or
 * ENOMEM. */
EVENT2_EXPORT_SYMBOL struct evws_connection *
eventail_ws_connect(struct event_base *base, const char *url,
                    const struct eventail_ws_options *options);

/** Queues a copy of one message. `type` is WS_TEXT_FRAME, for UTF-8 that needs no NUL after it, or
 * WS_BINARY_FRAME. Returns 0, or -1 with errno: EINVAL, EPIPE if the session is closing, or ENOMEM,
 * which closes it. */
EVENT2_EXPORT_SYMBOL int eventail_ws_send(struct evws_connection *ws, int type, const void *data,
                                          size_t len);

/** Sends one message to `count` sessions, which share one copy of it. NULL entries and closing
 * sessions are passed over. So is one with more than `max_unsent` bytes waiting: it misses the
 * message, and is put in `behind`, which has room for `count` or is NULL. No callback runs inside
 * this call. Returns how many were behind, or -1 with EINVAL for a bad `type`. */
EVENT2_EXPORT_SYMBOL ev_ssize_t eventail_ws_broadcast(struct evws_connection *const *sessions,
                                                      size_t count, int type, const void *data,
                                                      size_t len, size_t max_unsent,
                                                      struct evws_connection **behind);

/** Sends a ping after each `interval`, and drops the session if nothing at all then comes within
 * `timeout` (NULL: the interval). Earlier output that is still moving extends that. A NULL
 * `interval` stops the pings. Call it on the loop's thread. Returns 0, or -1 with EINVAL or ENOMEM.
 */
EVENT2_EXPORT_SYMBOL int eventail_ws_set_keepalive(struct evws_connection *ws,
                                                   const struct timeval *interval,
                                                   const struct timeval *timeout);

/** Replaces the 10 MiB cap on a message that is received, for frames that have yet to begin. A
 * longer one closes the session with 1009. Call it on the loop's thread. */
EVENT2_EXPORT_SYMBOL void eventail_ws_set_max_message(struct evws_connection *ws, size_t size);

/** Why a session is ending, for its close callback. If the peer closed it, this is the peer's code
 * and reason, or 1005 if it gave none. If it failed, this is 1006 and a phrase for people. If it is
 * open, or the program closed it first, this is 0 and "". `reason` may be NULL; the text lasts as
 * long as the session. */
EVENT2_EXPORT_SYMBOL int eventail_ws_get_close(struct evws_connection *ws, const char **reason);

/** eventail_base_use_io_uring exists. */
#define EVENTAIL_HAVE_IO_URING 1

/** Lets the base send the output of many socket bufferevents in one system call, as
 * EVENTAIL_IO_URING=1 does. Where the kernel refuses io_uring, plain sends are used. Returns 0, or
 * -1 with ENOSYS if Eventail was built without liburing. */
EVENT2_EXPORT_SYMBOL int eventail_base_use_io_uring(struct event_base *base, int on);

/** eventail_base_use_io_uring_receives exists. */
#define EVENTAIL_HAVE_IO_URING_RECEIVES 1

/** Batches a turn's receives as well as its sends, as EVENTAIL_IO_URING_RECEIVES=1 does. Bytes may
 * then leave a socket before an earlier callback disables its bufferevent. They are delivered when
 * it is enabled again, and go to its input if it is given another descriptor; so do not just take
 * its descriptor away. Returns as eventail_base_use_io_uring does. */
EVENT2_EXPORT_SYMBOL int eventail_base_use_io_uring_receives(struct event_base *base, int on);

struct bufferevent;

/** eventail_bufferevent_close exists. */
#define EVENTAIL_HAVE_GRACEFUL_CLOSE 1

/** How much of a connection eventail_bufferevent_close ends. */
enum eventail_close_mode {
	/** Our side alone. Reading goes on as before, and so do the read and event callbacks. */
	EVENTAIL_CLOSE_SENDING,
	/**
	 * Both: all callbacks are removed, input is thrown away, and on a socket the close also
	 * waits for the peer's. Use it if you will free the bufferevent, because closing a socket
	 * with unread input resets the connection, and the peer may then lose what was sent.
	 */
	EVENTAIL_CLOSE_BOTH
};

/** `error` is 0, ETIMEDOUT, ECANCELED, or the errno of what else went wrong. */
typedef void (*eventail_close_cb)(struct bufferevent *bev, int error, void *arg);

/**
 * Sends all that `bev` has queued, through every layer beneath it, and then ends each layer: a
 * filter gets BEV_FINISHED, TLS sends close_notify, a pair's partner gets EOF, and a socket is
 * half-closed. Meanwhile appending fails, the write callback is removed, and failures go to `cb`
 * instead of the event callback. `timeout` bounds the whole of it; NULL means 30 seconds.
 *
 * `cb`, unless NULL, runs exactly once: from the loop, or with ECANCELED inside a bufferevent_free
 * that comes first. The bufferevent stays the program's, and `cb` may free it in either case.
 *
 * Returns 0, or -1 with errno (EALREADY during another close), and then `cb` is not called.
 */
EVENT2_EXPORT_SYMBOL int eventail_bufferevent_close(struct bufferevent *bev,
                                                    enum eventail_close_mode mode,
                                                    const struct timeval *timeout,
                                                    eventail_close_cb cb, void *arg);

/** eventail_bufferevent_relay exists. */
#define EVENTAIL_HAVE_RELAY 1

/** How a relay went. */
struct eventail_relay_result {
	/** Bytes taken from `a` and given to `b`. After a failure, the last may not have left. */
	ev_uint64_t a_to_b;
	/** The same the other way. */
	ev_uint64_t b_to_a;
	/** 0 if both directions ended cleanly. Otherwise the first failure: ETIMEDOUT, ECANCELED,
	 * EPROTO for a fault in TLS or a missing close_notify, or a socket's errno. */
	int error;
	/** Which of the two failed, timed out or was freed; NULL if `error` is 0. */
	struct bufferevent *failed;
};

/** `result` lasts until the callback returns. */
typedef void (*eventail_relay_cb)(struct bufferevent *a, struct bufferevent *b,
                                  const struct eventail_relay_result *result, void *arg);

/**
 * Passes the input of each bufferevent to the other, what is buffered first, until both directions
 * have ended. They may be of any kind, and still connecting, but must share a base. Reading pauses
 * while the other side is behind, and an EOF is passed on as by eventail_bufferevent_close. Rate
 * limits and timeouts bind; traffic in either direction restarts both read timeouts.
 *
 * The relay replaces their callbacks and read low marks. Until it ends, do not read, write, enable,
 * disable or close them, or set their callbacks.
 *
 * `cb`, unless NULL, runs exactly once: from the loop, or with ECANCELED inside a bufferevent_free
 * of either that comes first. By then both have no callbacks and are not reading. They stay the
 * program's, and `cb` may free both in either case.
 *
 * Returns 0, or -1 with errno (EALREADY during another relay or a close), and then nothing has
 * changed and `cb` is not called.
 */
EVENT2_EXPORT_SYMBOL int eventail_bufferevent_relay(struct bufferevent *a, struct bufferevent *b,
                                                    eventail_relay_cb cb, void *arg);

#if defined(EVENT__HAVE_OPENSSL) || defined(EVENT_IN_DOXYGEN_)

/** eventail_openssl_client_new exists, in libevent_openssl. */
#define EVENTAIL_HAVE_OPENSSL_CLIENT 1

/**
 * Makes a TLS client that accepts only a certificate for `host`, which is a name or an address, in
 * brackets or not. A name is also sent as SNI. The chain is verified against `context`, whatever
 * its verify mode, though its verify callback has the last word. NULL means the system's trust
 * store, loaded once for the process, and TLS 1.2 or later.
 *
 * The bufferevent has no socket yet: connect it, or give it to an evhttp connection. It always has
 * BEV_OPT_CLOSE_ON_FREE, and holds its own reference to `context`. Returns NULL with errno on
 * failure: EINVAL if `host` is empty, too long or begins with a dot.
 */
EVENT2_EXPORT_SYMBOL struct bufferevent *eventail_openssl_client_new(struct event_base *base,
                                                                     const char *host,
                                                                     struct ssl_ctx_st *context,
                                                                     int options);

#endif

#ifdef __cplusplus
}
#endif

#endif
