/* A resolver, and nameservers on loopback that the test plays by hand, packet by packet. */
#ifndef TEST_API_DNS_FIXTURE_H
#define TEST_API_DNS_FIXTURE_H

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <eventail.h>

#include "support/loop.h"
#include "support/sockets.h"

enum { A = 1, CNAME = 5, SOA = 6, PTR = 12, TXT = 16, AAAA = 28, OPT = 41 };
enum { QR = 0x8000, TC = 0x200, RD = 0x100 };
enum { ID_AT = 0, FLAGS_AT = 2, QUESTIONS = 4, ANSWERS = 6, AUTHORITY = 8, ADDITIONAL = 10 };
enum { HEADER_SIZE = 12 };

#define EXPECT(text) ck_assert_str_eq(settled_story(), text)

struct packet {
	size_t len;
	struct sockaddr_in from;
	uint8_t bytes[8192];
};

/* It owns its port for TCP too, and refuses connections until the test calls listen(). */
struct nameserver {
	int udp, tcp;
	struct sockaddr_in address;
};

extern struct evdns_base *dns;
extern struct nameserver first, second;

/* Fake time, and a resolver that knows `first` alone. */
void resolver_set_up(void);
void resolver_tear_down(void);

void open_nameserver(struct nameserver *server);
void use_nameserver(const struct sockaddr_in *address);
void set_option(const char *name, const char *value);

/* Runs the loop until nothing is ready. */
void settle(void);
const char *settled_story(void);

/* Callbacks that note their outcome, as "192.0.2.1,192.0.2.2/60" or "error-3/0". */
void note_records(int result, char type, int count, int ttl, void *addresses, void *unused);
void note_host(int result, struct evutil_addrinfo *list, void *unused);
/* As "name type ttl fields;" for each record, in lower case. */
void note_any_records(int result, struct eventail_dns_record *records, int count, int ttl,
                      void *unused);
const char *host_error(int code);

struct evdns_request *resolve(const char *name, int flags);
struct evdns_getaddrinfo_request *find_host(const char *name, int family, int flags);

/* Packets */

unsigned get16(const struct packet *packet, size_t at);
void set16(struct packet *packet, size_t at, unsigned value);
void put(struct packet *packet, const void *bytes, size_t len);
void put16(struct packet *packet, unsigned value);
void put_name(struct packet *packet, const char *name);
void put_record(struct packet *packet, int section, const char *name, int type, uint32_t ttl,
                const void *data, size_t len);
/* `value` is an address, or for CNAME and PTR a name. */
void put_answer(struct packet *packet, const char *name, int type, uint32_t ttl, const char *value);
void put_opt(struct packet *packet, unsigned udp_size, unsigned version);

struct packet query_for(const char *name, int type);
/* The header and question of a reply. */
struct packet reply_to(const struct packet *query, unsigned flags);
/* The same with one address for the name asked, and a TTL of 60. */
struct packet answer_to(const struct packet *query, const char *address);

/* In lower case. */
const char *name_asked(const struct packet *query);
unsigned type_asked(const struct packet *query);

/* These settle the loop first. */
bool is_silent(int fd);
struct packet take_datagram(int fd);
struct packet take_query(const struct nameserver *server, const char *name);
struct packet take_framed(int fd);
bool was_closed(int fd);

void send_reply(const struct nameserver *server, struct packet reply);
void send_framed(int fd, struct packet message);

/* Each takes a query for `name` and replies to it. */
void answer(const struct nameserver *server, const char *name, const char *address);
void decline(const struct nameserver *server, const char *name, unsigned flags);

/* A file with this text, which lasts as long as the test. */
const char *file_of(const char *text);

#endif
