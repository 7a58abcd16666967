/** @file event2/dns_struct.h
 * What a DNS server's callback reads from a request. Only the library makes these. */
#ifndef EVENT2_DNS_STRUCT_H_INCLUDED_
#define EVENT2_DNS_STRUCT_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A client's query. It is valid until it is answered or dropped. */
struct evdns_server_request {
	int flags;      /**< The query's RD and CD bits, and those set for the reply. */
	int nquestions; /**< At least 1. */
	struct evdns_server_question **questions; /**< The reply echoes them as they then stand. */
};

/** One question of a query. */
struct evdns_server_question {
	int type; /**< An EVDNS_TYPE_ or EVDNS_QTYPE_ value, or any other record type. */
#ifdef __cplusplus
	int dns_question_class; /**< Nearly always EVDNS_CLASS_INET. */
#else
	int class; /**< Nearly always EVDNS_CLASS_INET. */
		   /** The spelling of `class` that works in both C and C++. */
#define dns_question_class class
#endif
	char name[1]; /**< A whole string, in the client's letter case and with no final dot. */
};

#ifdef __cplusplus
}
#endif

#endif
