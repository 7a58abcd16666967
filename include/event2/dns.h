/** @file event2/dns.h
 * A stub resolver that does not block, and the parts for building a DNS server.
 *
 * If threads were set up before a resolver or a port was made, any thread may use it. Callbacks run
 * with none of its locks held. */
#ifndef EVENT2_DNS_H_INCLUDED_
#define EVENT2_DNS_H_INCLUDED_

#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evconnlistener;
struct event_base;
struct in6_addr;
struct in_addr;
struct sockaddr;

/** A resolver: its nameservers, settings and lookups in progress. */
struct evdns_base;
/** A lookup of one record type. The handle is valid until its callback returns. */
struct evdns_request;
/** A lookup by evdns_getaddrinfo(). The handle is valid until its callback returns. */
struct evdns_getaddrinfo_request;
/** A socket or listener on which queries are served. */
struct evdns_server_port;
struct evdns_server_question;
struct evdns_server_request;

/* Results. 0 to 5 are the protocol's response codes. */

#define DNS_ERR_NONE 0         /**< Success. */
#define DNS_ERR_FORMAT 1       /**< The server could not read the query. */
#define DNS_ERR_SERVERFAILED 2 /**< For servers to send. Lookups retry, then report a timeout. */
#define DNS_ERR_NOTEXIST 3     /**< There is no such name. */
#define DNS_ERR_NOTIMPL 4      /**< The server does not offer this kind of query. */
#define DNS_ERR_REFUSED 5      /**< The server declined to answer. */
#define DNS_ERR_TRUNCATED 65   /**< The reply was too long for UDP, and TCP did not supply it. */
#define DNS_ERR_UNKNOWN 66     /**< A response code above 5. */
#define DNS_ERR_TIMEOUT 67     /**< Every attempt went unanswered. */
#define DNS_ERR_SHUTDOWN 68    /**< The resolver was freed first. */
#define DNS_ERR_CANCEL 69      /**< The program cancelled the lookup. */
#define DNS_ERR_NODATA 70      /**< The name exists, but has no record of this type. */

/** A constant English phrase for a DNS_ERR_ value. */
EVENT2_EXPORT_SYMBOL const char *evdns_err_to_string(int err);

/* Making and freeing a resolver */

/** Configure the new resolver from /etc/resolv.conf and /etc/hosts. */
#define EVDNS_BASE_INITIALIZE_NAMESERVERS 1
/** evdns_getaddrinfo() neither reads nor fills the cache. */
#define EVDNS_BASE_NO_CACHE 0x10
/** Let the loop end while no query is out. Otherwise each nameserver keeps it running. */
#define EVDNS_BASE_DISABLE_WHEN_INACTIVE 0x8000
/** Do not fall back to 127.0.0.1 when /etc/resolv.conf names no server. */
#define EVDNS_BASE_NAMESERVERS_NO_DEFAULT 0x10000

/** Makes a resolver on `event_base`, with EVDNS_BASE_ flags. NULL on failure. */
EVENT2_EXPORT_SYMBOL struct evdns_base *evdns_base_new(struct event_base *event_base,
                                                       int initialize_nameservers);

/** Frees a resolver, which any callback may do. With `fail_requests`, unfinished lookups report
 * DNS_ERR_SHUTDOWN when the loop next runs; without it they vanish. Results that were already
 * queued are delivered either way. */
EVENT2_EXPORT_SYMBOL void evdns_base_free(struct evdns_base *base, int fail_requests);

/* Nameservers */

/** Adds the IPv4 server at `address`, in network byte order, on port 53. Returns 0, 3 if the
 * resolver has it already, or another non-zero value if no socket could be set up. */
EVENT2_EXPORT_SYMBOL int evdns_base_nameserver_add(struct evdns_base *base,
                                                   unsigned long int address);

/** The same from text: `v4`, `v4:port`, `v6`, `[v6]` or `[v6]:port`. 4 if it is none of those. */
EVENT2_EXPORT_SYMBOL int evdns_base_nameserver_ip_add(struct evdns_base *base,
                                                      const char *ip_as_string);

/** The same from a socket address, whose port is used as it is. `flags` is 0. */
EVENT2_EXPORT_SYMBOL int evdns_base_nameserver_sockaddr_add(struct evdns_base *base,
                                                            const struct sockaddr *sa,
                                                            ev_socklen_t len, unsigned flags);

/** How many servers there are, up or down. */
EVENT2_EXPORT_SYMBOL int evdns_base_count_nameservers(struct evdns_base *base);

/** The length of the address of server `idx`, counting from 0, or -1 if there is no such server.
 * The address is copied to `sa` if it fits in `len` bytes. */
EVENT2_EXPORT_SYMBOL int evdns_base_get_nameserver_addr(struct evdns_base *base, int idx,
                                                        struct sockaddr *sa, ev_socklen_t len);

/** Defined where evdns_base_get_nameserver_fd() exists. */
#define EVENTAIL_HAVE_DNS_NAMESERVER_FD 1

/** The UDP socket that talks to server `idx`, or -1. It stays the resolver's, which from
 * now on keeps to that socket. It is connected if there are several servers. */
EVENT2_EXPORT_SYMBOL int evdns_base_get_nameserver_fd(struct evdns_base *base, int idx);

/** Removes every server. Unfinished lookups wait, without timing out, for new ones. Returns 0. */
EVENT2_EXPORT_SYMBOL int evdns_base_clear_nameservers_and_suspend(struct evdns_base *base);

/** Sends the lookups that were waiting for a server. Returns 0. */
EVENT2_EXPORT_SYMBOL int evdns_base_resume(struct evdns_base *base);

/* Configuration */

/** Sets an option by its resolv.conf name, which may end in a colon; docs/dns.md lists them.
 * Returns -1 for a malformed value, else 0, even if the name is unknown. */
EVENT2_EXPORT_SYMBOL int evdns_base_set_option(struct evdns_base *base, const char *option,
                                               const char *val);

#define DNS_OPTION_SEARCH 1      /**< Obey `domain`, `search` and the `ndots` option. */
#define DNS_OPTION_NAMESERVERS 2 /**< Obey `nameserver` and the `bind-to` option. */
#define DNS_OPTION_MISC 4        /**< Obey the remaining options. */
#define DNS_OPTION_HOSTSFILE 8   /**< Load /etc/hosts too. */
/** The four above. */
#define DNS_OPTIONS_ALL                                                                            \
	(DNS_OPTION_SEARCH | DNS_OPTION_NAMESERVERS | DNS_OPTION_MISC | DNS_OPTION_HOSTSFILE)
/** Having no server is no error, and 127.0.0.1 is not added in place of one. */
#define DNS_OPTION_NAMESERVERS_NO_DEFAULT 16

#define EVDNS_ERROR_NONE 0                      /**< The file was applied. */
#define EVDNS_ERROR_FAILED_TO_OPEN_FILE 1       /**< It would not open, so defaults apply. */
#define EVDNS_ERROR_FAILED_TO_STAT_FILE 2       /**< It opened, but reading failed. */
#define EVDNS_ERROR_FILE_TOO_LARGE 3            /**< It is over 1 MiB. */
#define EVDNS_ERROR_OUT_OF_MEMORY 4             /**< Or descriptors. A part may be applied. */
#define EVDNS_ERROR_SHORT_READ_FROM_FILE 5      /**< Never returned. */
#define EVDNS_ERROR_NO_NAMESERVERS_CONFIGURED 6 /**< It named no server; 127.0.0.1 was added. */

/** Applies the parts of a resolv.conf file that the DNS_OPTION_ `flags` select. Returns an
 * EVDNS_ERROR_ value. */
EVENT2_EXPORT_SYMBOL int evdns_base_resolv_conf_parse(struct evdns_base *base, int flags,
                                                      const char *const filename);

/** Adds a hosts file to the names that evdns_getaddrinfo() knows without asking. 0 or -1. If
 * `hosts_fname` is NULL, or cannot be read, `localhost` is added in its place. */
EVENT2_EXPORT_SYMBOL int evdns_base_load_hosts(struct evdns_base *base, const char *hosts_fname);

#ifdef _WIN32
/** Defined where evdns_base_config_windows_nameservers() exists. */
#define EVDNS_BASE_CONFIG_WINDOWS_NAMESERVERS_IMPLEMENTED
/** Loads the system's hosts file, name servers and search domains. @return 0 or -1. */
EVENT2_EXPORT_SYMBOL int evdns_base_config_windows_nameservers(struct evdns_base *base);
#endif

/** Forgets all that evdns_base_load_hosts() added. */
EVENT2_EXPORT_SYMBOL void evdns_base_clear_host_addresses(struct evdns_base *base);

/** Empties the search list and sets ndots back to 1. */
EVENT2_EXPORT_SYMBOL void evdns_base_search_clear(struct evdns_base *base);

/** Puts `domain` at the front of the search list. Lookups under way keep the list they had. */
EVENT2_EXPORT_SYMBOL void evdns_base_search_add(struct evdns_base *base, const char *domain);

/** A name with this many dots is tried as it is before the search list; others after it. */
EVENT2_EXPORT_SYMBOL void evdns_base_search_ndots_set(struct evdns_base *base, const int ndots);

/* Looking up one type of record */

#define DNS_IPv4_A 1    /**< The result is an array of struct in_addr. */
#define DNS_PTR 2       /**< The result points to one `char *`. */
#define DNS_IPv6_AAAA 3 /**< The result is an array of struct in6_addr. */
#define DNS_CNAME 4     /**< The result is itself a string; see DNS_CNAME_CALLBACK. */

/** Defined where DNS_CNAME_CALLBACK exists. */
#define EVENTAIL_HAVE_DNS_CNAME_CALLBACK 1
/** Defined where the resolver and the server speak TCP and EDNS. */
#define EVENTAIL_HAVE_DNS_TCP 1

#define DNS_QUERY_NO_SEARCH 1             /**< Leave out the search list. */
#define DNS_NO_SEARCH DNS_QUERY_NO_SEARCH /**< Its older name. */
#define DNS_QUERY_USEVC 0x02              /**< Ask over TCP from the start. */
#define DNS_QUERY_IGNTC 0x04              /**< Report a truncated reply without trying TCP. */
/** If the addresses were reached through an alias, call back once more with its final target. */
#define DNS_CNAME_CALLBACK 0x80

/** Receives the outcome of a lookup, from the loop. On success `addresses` holds `count` items of
 * `type` until the call returns: 32 at most, unless the program asked for EDNS or TCP. On failure
 * `type` and `count` are 0, and `ttl` is 0 or the seconds for which the server says that the name
 * or record is absent. */
typedef void (*evdns_callback_type)(int result, char type, int count, int ttl, void *addresses,
                                    void *arg);

/** Starts a lookup of IPv4 addresses, with DNS_QUERY_ `flags`. Returns NULL, and never calls back,
 * if memory ran out or if `name` is over 255 bytes, has a label over 63, or is empty and would be
 * searched. Any other name that DNS cannot carry gets DNS_ERR_FORMAT. Hosts files play no part. */
EVENT2_EXPORT_SYMBOL struct evdns_request *evdns_base_resolve_ipv4(struct evdns_base *base,
                                                                   const char *name, int flags,
                                                                   evdns_callback_type callback,
                                                                   void *ptr);

/** The same for IPv6 addresses. */
EVENT2_EXPORT_SYMBOL struct evdns_request *evdns_base_resolve_ipv6(struct evdns_base *base,
                                                                   const char *name, int flags,
                                                                   evdns_callback_type callback,
                                                                   void *ptr);

/** The same for the name of an IPv4 address. */
EVENT2_EXPORT_SYMBOL struct evdns_request *
evdns_base_resolve_reverse(struct evdns_base *base, const struct in_addr *in, int flags,
                           evdns_callback_type callback, void *ptr);

/** The same for the name of an IPv6 address. */
EVENT2_EXPORT_SYMBOL struct evdns_request *
evdns_base_resolve_reverse_ipv6(struct evdns_base *base, const struct in6_addr *in, int flags,
                                evdns_callback_type callback, void *ptr);

/** Ends a lookup. Its callback gets DNS_ERR_CANCEL from the loop, or the result if that was already
 * queued. `base` may be NULL. */
EVENT2_EXPORT_SYMBOL void evdns_cancel_request(struct evdns_base *base, struct evdns_request *req);

/* Looking up a host */

/** Receives 0 and a list to release with evutil_freeaddrinfo(), or an EVUTIL_EAI_ code and NULL. */
typedef void (*evdns_getaddrinfo_cb)(int result, struct evutil_addrinfo *res, void *arg);

/** getaddrinfo() without blocking. If no query is needed or possible, `cb` runs inside the call and
 * the result is NULL; otherwise `cb` runs later, from the loop. A NULL `dns_base` means the
 * resolver of event2/dns_compat.h. */
EVENT2_EXPORT_SYMBOL struct evdns_getaddrinfo_request *
evdns_getaddrinfo(struct evdns_base *dns_base, const char *nodename, const char *servname,
                  const struct evutil_addrinfo *hints_in, evdns_getaddrinfo_cb cb, void *arg);

/** Ends a lookup. Unless its callback has begun, that gets EVUTIL_EAI_CANCEL from the loop. */
EVENT2_EXPORT_SYMBOL void evdns_getaddrinfo_cancel(struct evdns_getaddrinfo_request *req);

/** Defined where the two calls below and the `cache-size` option exist. */
#define EVENTAIL_HAVE_DNS_CACHE 1

/** Keeps a copy of the addresses in `res` for `ttl` seconds, for evdns_getaddrinfo() to find. It
 * replaces what was kept for the name in any letter case; a NULL `res` only removes that. */
EVENT2_EXPORT_SYMBOL void evdns_cache_write(struct evdns_base *base, char *nodename,
                                            struct evutil_addrinfo *res, int ttl);

/** Returns 0 and a new list in `*res` that follows `hints` and has `port`. Otherwise -1 if the
 * name, or the canonical name that `hints` asks for, is not kept; EVUTIL_EAI_ADDRFAMILY if only the
 * other family is; or EVUTIL_EAI_MEMORY. */
EVENT2_EXPORT_SYMBOL int evdns_cache_lookup(struct evdns_base *base, const char *nodename,
                                            struct evutil_addrinfo *hints, ev_uint16_t port,
                                            struct evutil_addrinfo **res);

/* Settings for the whole process */

/** Receives one line of the DNS log. It may read a resolver's state but must not change it. */
typedef void (*evdns_debug_log_fn_type)(int is_warning, const char *msg);

/** Sends DNS messages, debugging ones included, to `fn`. NULL sends them to the usual log. */
EVENT2_EXPORT_SYMBOL void evdns_set_log_fn(evdns_debug_log_fn_type fn);

/** Has no effect: query IDs always come from the secure generator. */
EVENT2_EXPORT_SYMBOL void evdns_set_transaction_id_fn(ev_uint16_t (*fn)(void));

/** Has no effect, for the same reason. */
EVENT2_EXPORT_SYMBOL void evdns_set_random_bytes_fn(void (*fn)(char *, size_t));

/* Serving */

#define EVDNS_ANSWER_SECTION 0     /**< Records that answer the question. */
#define EVDNS_AUTHORITY_SECTION 1  /**< Records that describe the zone. */
#define EVDNS_ADDITIONAL_SECTION 2 /**< Records that the client may want next. */

#define EVDNS_TYPE_A 1       /**< An IPv4 address. */
#define EVDNS_TYPE_NS 2      /**< A zone's nameserver. */
#define EVDNS_TYPE_CNAME 5   /**< An alias. */
#define EVDNS_TYPE_SOA 6     /**< A zone's start of authority. */
#define EVDNS_TYPE_PTR 12    /**< The name of an address. */
#define EVDNS_TYPE_MX 15     /**< A mail exchanger. */
#define EVDNS_TYPE_TXT 16    /**< Text. */
#define EVDNS_TYPE_AAAA 28   /**< An IPv6 address. */
#define EVDNS_QTYPE_AXFR 252 /**< In a question: the whole zone. */
#define EVDNS_QTYPE_ALL 255  /**< In a question: records of any type. */

#define EVDNS_CLASS_INET 1 /**< The Internet class. */

#define EVDNS_FLAGS_AA 0x400 /**< The answer is authoritative. */
#define EVDNS_FLAGS_RD 0x080 /**< In spite of its name, the bit for "recursion available". */

/** Receives a query, which the program must answer or drop, now or later. */
typedef void (*evdns_request_callback_fn_type)(struct evdns_server_request *, void *);

/** Serves queries on a bound, non-blocking UDP socket, which becomes the port's. `flags` is 0.
 * NULL on failure, and then the socket is still the caller's. */
EVENT2_EXPORT_SYMBOL struct evdns_server_port *
evdns_add_server_port_with_base(struct event_base *base, evutil_socket_t socket, int flags,
                                evdns_request_callback_fn_type callback, void *user_data);

/** The same over TCP. The port takes over the listener and its callback. To close the port from
 * outside the loop's thread, make the listener with LEV_OPT_THREADSAFE. */
EVENT2_EXPORT_SYMBOL struct evdns_server_port *
evdns_add_server_port_with_listener(struct event_base *base, struct evconnlistener *listener,
                                    int flags, evdns_request_callback_fn_type callback,
                                    void *user_data);

/** The limits of a TCP port. */
enum evdns_server_option {
	EVDNS_SOPT_TCP_MAX_CLIENTS, /**< Connections beyond this many are closed. Default 10. */
	EVDNS_SOPT_TCP_IDLE_TIMEOUT /**< Seconds; 0 means never. Default 10. */
};

/** Returns 0, or -1 for a UDP port or an unknown option. */
EVENT2_EXPORT_SYMBOL int evdns_server_port_set_option(struct evdns_server_port *port,
                                                      enum evdns_server_option option,
                                                      size_t value);

/** Stops delivering queries. Requests that the program holds stay valid. A UDP socket is closed
 * after the last of them; a listener is freed, and its clients dropped, at once. */
EVENT2_EXPORT_SYMBOL void evdns_close_server_port(struct evdns_server_port *port);

/** Replaces the reply's EVDNS_FLAGS_ bits. Any other header bits in `flags` are added. */
EVENT2_EXPORT_SYMBOL void evdns_server_request_set_flags(struct evdns_server_request *req,
                                                         int flags);

/** Appends a record to a section of the reply. `data` is a domain name if `is_name` is set, else
 * `datalen` bytes; it is copied. -1 if memory ran out or DNS cannot carry the record, else 0. */
EVENT2_EXPORT_SYMBOL int evdns_server_request_add_reply(struct evdns_server_request *req,
                                                        int section, const char *name, int type,
                                                        int dns_class, int ttl, int datalen,
                                                        int is_name, const char *data);

/** Answers with `n` IPv4 addresses of 4 bytes each, one record apiece. 0, or -1 with none added. */
EVENT2_EXPORT_SYMBOL int evdns_server_request_add_a_reply(struct evdns_server_request *req,
                                                          const char *name, int n,
                                                          const void *addrs, int ttl);

/** The same for IPv6 addresses of 16 bytes each. */
EVENT2_EXPORT_SYMBOL int evdns_server_request_add_aaaa_reply(struct evdns_server_request *req,
                                                             const char *name, int n,
                                                             const void *addrs, int ttl);

/** Answers that `hostname` is the name of an address, given either as `in` or as the reverse name
 * `inaddr_name`; the other is NULL. 0 or -1. */
EVENT2_EXPORT_SYMBOL int evdns_server_request_add_ptr_reply(struct evdns_server_request *req,
                                                            struct in_addr *in,
                                                            const char *inaddr_name,
                                                            const char *hostname, int ttl);

/** Answers that `name` is an alias of `cname`. 0 or -1. */
EVENT2_EXPORT_SYMBOL int evdns_server_request_add_cname_reply(struct evdns_server_request *req,
                                                              const char *name, const char *cname,
                                                              int ttl);

/** Sends the reply with response code `err`, from 0 to 15, and frees the request. Returns 0, or 1
 * if the reply has to wait for room in the socket. After -1 nothing was sent and the request is
 * still the caller's. A reply that cannot reach its client is discarded without an error. */
EVENT2_EXPORT_SYMBOL int evdns_server_request_respond(struct evdns_server_request *req, int err);

/** Frees a request and sends nothing. Returns 0. */
EVENT2_EXPORT_SYMBOL int evdns_server_request_drop(struct evdns_server_request *req);

/** Copies the client's address to `sa`. Returns its length, or -1 if `addr_len` is less. */
EVENT2_EXPORT_SYMBOL int evdns_server_request_get_requesting_addr(struct evdns_server_request *req,
                                                                  struct sockaddr *sa,
                                                                  int addr_len);

#ifdef __cplusplus
}
#endif

#endif
