/** @file event2/dns_compat.h
 * The libevent 1.4 DNS calls. They share one resolver, which runs on the base from event_init().
 *
 * The calls that configure it create it, empty, if need be. Until then the others do nothing, and
 * those with a result return -1 (0 for the count). Creating and freeing it is not thread-safe. */
#ifndef EVENT2_DNS_COMPAT_H_INCLUDED_
#define EVENT2_DNS_COMPAT_H_INCLUDED_

#include <event2/dns.h>
#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Creates the shared resolver, if need be, and applies the system's files to it. 0 or -1. */
EVENT2_EXPORT_SYMBOL int evdns_init(void);

/** The shared resolver, or NULL while there is none. */
EVENT2_EXPORT_SYMBOL struct evdns_base *evdns_get_global_base(void);

/** Frees the shared resolver as evdns_base_free() does, and forgets the log function. */
EVENT2_EXPORT_SYMBOL void evdns_shutdown(int fail_requests);

/** See evdns_base_nameserver_add(). */
EVENT2_EXPORT_SYMBOL int evdns_nameserver_add(unsigned long int address);

/** See evdns_base_nameserver_ip_add(). */
EVENT2_EXPORT_SYMBOL int evdns_nameserver_ip_add(const char *ip_as_string);

/** See evdns_base_count_nameservers(). */
EVENT2_EXPORT_SYMBOL int evdns_count_nameservers(void);

/** See evdns_base_clear_nameservers_and_suspend(). */
EVENT2_EXPORT_SYMBOL int evdns_clear_nameservers_and_suspend(void);

/** See evdns_base_resume(). */
EVENT2_EXPORT_SYMBOL int evdns_resume(void);

/** See evdns_base_resolve_ipv4(). 0 if the lookup started, else -1. */
EVENT2_EXPORT_SYMBOL int evdns_resolve_ipv4(const char *name, int flags,
                                            evdns_callback_type callback, void *ptr);

/** See evdns_base_resolve_ipv6(). 0 if the lookup started, else -1. */
EVENT2_EXPORT_SYMBOL int evdns_resolve_ipv6(const char *name, int flags,
                                            evdns_callback_type callback, void *ptr);

/** See evdns_base_resolve_reverse(). 0 if the lookup started, else -1. */
EVENT2_EXPORT_SYMBOL int evdns_resolve_reverse(const struct in_addr *in, int flags,
                                               evdns_callback_type callback, void *ptr);

/** See evdns_base_resolve_reverse_ipv6(). 0 if the lookup started, else -1. */
EVENT2_EXPORT_SYMBOL int evdns_resolve_reverse_ipv6(const struct in6_addr *in, int flags,
                                                    evdns_callback_type callback, void *ptr);

/** See evdns_base_set_option(). `flags` is not used. */
EVENT2_EXPORT_SYMBOL int evdns_set_option(const char *option, const char *val, int flags);

#ifdef _WIN32
/** Defined where evdns_config_windows_nameservers() exists. */
#define EVDNS_CONFIG_WINDOWS_NAMESERVERS_IMPLEMENTED
/** See evdns_base_config_windows_nameservers(). */
EVENT2_EXPORT_SYMBOL int evdns_config_windows_nameservers(void);
#endif

/** See evdns_base_resolv_conf_parse(). */
EVENT2_EXPORT_SYMBOL int evdns_resolv_conf_parse(int flags, const char *const filename);

/** See evdns_base_search_clear(). */
EVENT2_EXPORT_SYMBOL void evdns_search_clear(void);

/** See evdns_base_search_add(). */
EVENT2_EXPORT_SYMBOL void evdns_search_add(const char *domain);

/** See evdns_base_search_ndots_set(). */
EVENT2_EXPORT_SYMBOL void evdns_search_ndots_set(const int ndots);

/** evdns_add_server_port_with_base() on the base from event_init(). */
EVENT2_EXPORT_SYMBOL struct evdns_server_port *
evdns_add_server_port(evutil_socket_t socket, int flags, evdns_request_callback_fn_type callback,
                      void *user_data);

#ifdef __cplusplus
}
#endif

#endif
