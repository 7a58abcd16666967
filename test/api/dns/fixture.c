#include "fixture.h"

#include <ctype.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>

struct evdns_base *dns;
struct nameserver first, second;

void
open_nameserver(struct nameserver *server)
{
	server->tcp = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	for (;; close(server->udp)) {
		server->udp = loopback_socket(SOCK_DGRAM, &server->address);
		if (bind(server->tcp, (void *)&server->address, sizeof server->address) == 0)
			return;
	}
}

void
use_nameserver(const struct sockaddr_in *address)
{
	ck_assert_int_eq(
		evdns_base_nameserver_sockaddr_add(dns, (void *)address, sizeof *address, 0), 0);
}

void
resolver_set_up(void)
{
	base_set_up_with_fake_time();
	open_nameserver(&first);
	open_nameserver(&second);
	dns = evdns_base_new(base, 0);
	ck_assert_ptr_nonnull(dns);
	use_nameserver(&first.address);
}

void
resolver_tear_down(void)
{
	if (dns != NULL)
		evdns_base_free(dns, 0);
	base_tear_down();
}

void
set_option(const char *name, const char *value)
{
	ck_assert_int_eq(evdns_base_set_option(dns, name, value), 0);
}

/* A turn that ran only the library's own events ends a non-blocking loop. */
void
settle(void)
{
	for (int i = 0; i < 8; i++)
		event_base_loop(base, EVLOOP_NONBLOCK);
}

const char *
settled_story(void)
{
	settle();
	return story();
}

void
note_records(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	char text[2048] = "", one[INET6_ADDRSTRLEN];
	if (result != DNS_ERR_NONE) {
		ck_assert(type == 0 && count == 0 && addresses == NULL);
		note("error-%d/%d", result, ttl);
	} else if (type == DNS_PTR || type == DNS_CNAME) {
		ck_assert_int_eq(count, 1);
		note("%s/%d", type == DNS_PTR ? *(char **)addresses : (char *)addresses, ttl);
	} else {
		int size = type == DNS_IPv4_A ? 4 : 16;
		for (int i = 0; i < count; i++)
			sprintf(strchr(text, '\0'), ",%s",
			        inet_ntop(size == 4 ? AF_INET : AF_INET6,
			                  (char *)addresses + i * size, one, sizeof one));
		note("%s/%d", text + 1, ttl);
	}
}

static void
describe_fields(const struct eventail_dns_record *record, char *text)
{
	const union eventail_dns_parsed *is = &record->parsed;
	if (record->type == EVENTAIL_DNS_SRV) {
		sprintf(text, "%u %u %u %s", is->srv.priority, is->srv.weight, is->srv.port,
		        is->srv.target);
	} else if (record->type == EVENTAIL_DNS_MX) {
		sprintf(text, "%u %s", is->mx.preference, is->mx.exchange);
	} else if (record->type == EVENTAIL_DNS_SOA) {
		sprintf(text, "%s %s %u %u %u %u %u", is->soa.primary, is->soa.mailbox,
		        is->soa.serial, is->soa.refresh, is->soa.retry, is->soa.expire,
		        is->soa.minimum);
	} else if (record->type == EVENTAIL_DNS_TXT) {
		for (int i = 0; i < is->txt.count; i++)
			text += sprintf(text, "[%zu:%s]", is->txt.strings[i].len,
			                is->txt.strings[i].bytes);
	} else if (is->target != NULL) {
		sprintf(text, "%s", is->target);
	} else {
		for (size_t i = 0; i < record->data_len; i++)
			text += sprintf(text, "%02x", record->data[i]);
	}
}

void
note_any_records(int result, struct eventail_dns_record *records, int count, int ttl, void *unused)
{
	ck_assert((result == DNS_ERR_NONE) == (records != NULL && count > 0));
	if (result != DNS_ERR_NONE)
		note("error-%d/%d", result, ttl);
	for (int i = 0; i < count; i++) {
		char text[2048];
		describe_fields(&records[i], text + sprintf(text, "%s %d %u ", records[i].name,
		                                            records[i].type, records[i].ttl));
		for (char *c = text; *c != '\0'; c++)
			*c = (char)tolower((unsigned char)*c);
		note("%s;", text);
	}
}

const char *
host_error(int code)
{
	static char text[32];
	snprintf(text, sizeof text, "error%d", code);
	return text;
}

void
note_host(int result, struct evutil_addrinfo *list, void *unused)
{
	ck_assert((result == 0) == (list != NULL));
	if (result != 0)
		note("%s", host_error(result));
	for (struct evutil_addrinfo *each = list; each != NULL; each = each->ai_next) {
		char host[64], port[8];
		ck_assert_int_eq(getnameinfo(each->ai_addr, each->ai_addrlen, host, sizeof host,
		                             port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV),
		                 0);
		bool is_tcp = each->ai_socktype == SOCK_STREAM;
		ck_assert_int_eq(each->ai_protocol, is_tcp ? IPPROTO_TCP : IPPROTO_UDP);
		ck_assert_int_eq(each->ai_family, each->ai_addr->sa_family);
#ifdef EVENT__HAVE_STRUCT_SOCKADDR_IN_SIN_LEN
		ck_assert_int_eq(each->ai_addr->sa_len, each->ai_addrlen);
#endif
		note("%s#%s%s", host, port, is_tcp ? "" : "/udp");
		if (each->ai_canonname != NULL)
			note("(%s)", each->ai_canonname);
	}
	if (list != NULL)
		evutil_freeaddrinfo(list);
}

struct evdns_request *
resolve(const char *name, int flags)
{
	struct evdns_request *request =
		evdns_base_resolve_ipv4(dns, name, flags, note_records, NULL);
	ck_assert_ptr_nonnull(request);
	return request;
}

struct evdns_getaddrinfo_request *
find_host(const char *name, int family, int flags)
{
	struct evutil_addrinfo hints = { flags, family, SOCK_STREAM, .ai_protocol = 0 };
	return evdns_getaddrinfo(dns, name, "80", &hints, note_host, NULL);
}

unsigned
get16(const struct packet *packet, size_t at)
{
	return packet->bytes[at] << 8 | packet->bytes[at + 1];
}

void
set16(struct packet *packet, size_t at, unsigned value)
{
	packet->bytes[at] = value >> 8;
	packet->bytes[at + 1] = value;
}

void
put(struct packet *packet, const void *bytes, size_t len)
{
	memcpy(packet->bytes + packet->len, bytes, len);
	packet->len += len;
}

void
put16(struct packet *packet, unsigned value)
{
	set16(packet, packet->len, value);
	packet->len += 2;
}

void
put_name(struct packet *packet, const char *name)
{
	uint8_t len;
	do {
		len = strcspn(name, ".");
		put(packet, &len, 1);
		put(packet, name, len);
		name += len + (name[len] == '.');
	} while (len > 0);
}

static void
put_record_head(struct packet *packet, int section, const char *name, int type, unsigned class,
                uint32_t ttl)
{
	set16(packet, section, get16(packet, section) + 1);
	put_name(packet, name);
	put16(packet, type);
	put16(packet, class);
	put16(packet, ttl >> 16);
	put16(packet, ttl);
}

void
put_record(struct packet *packet, int section, const char *name, int type, uint32_t ttl,
           const void *data, size_t len)
{
	put_record_head(packet, section, name, type, EVDNS_CLASS_INET, ttl);
	put16(packet, len);
	put(packet, data, len);
}

void
put_answer(struct packet *packet, const char *name, int type, uint32_t ttl, const char *value)
{
	struct packet data = { .len = type == A ? 4 : type == AAAA ? 16 : 0 };
	if (data.len > 0)
		ck_assert_int_eq(inet_pton(type == A ? AF_INET : AF_INET6, value, data.bytes), 1);
	else
		put_name(&data, value);
	put_record(packet, ANSWERS, name, type, ttl, data.bytes, data.len);
}

void
put_opt(struct packet *packet, unsigned udp_size, unsigned version)
{
	put_record_head(packet, ADDITIONAL, "", OPT, udp_size, version << 16);
	put16(packet, 0);
}

struct packet
query_for(const char *name, int type)
{
	struct packet query = { .len = HEADER_SIZE };
	set16(&query, ID_AT, 0x1234);
	set16(&query, FLAGS_AT, RD);
	set16(&query, QUESTIONS, 1);
	put_name(&query, name);
	put16(&query, type);
	put16(&query, EVDNS_CLASS_INET);
	return query;
}

static size_t
end_of_question(const struct packet *query)
{
	return HEADER_SIZE + strlen((const char *)query->bytes + HEADER_SIZE) + 5;
}

struct packet
reply_to(const struct packet *query, unsigned flags)
{
	struct packet reply = *query;
	reply.len = end_of_question(query);
	set16(&reply, FLAGS_AT, QR | RD | flags);
	set16(&reply, ADDITIONAL, 0);
	return reply;
}

struct packet
answer_to(const struct packet *query, const char *address)
{
	struct packet reply = reply_to(query, 0);
	put_answer(&reply, name_asked(query), (int)type_asked(query), 60, address);
	return reply;
}

const char *
name_asked(const struct packet *query)
{
	static char name[256];
	char *end = name;
	for (const uint8_t *in = query->bytes + HEADER_SIZE; *in != 0; *end++ = '.')
		for (int left = *in++; left > 0; left--)
			*end++ = (char)tolower(*in++);
	end[end > name ? -1 : 0] = '\0';
	return name;
}

unsigned
type_asked(const struct packet *query)
{
	return get16(query, end_of_question(query) - 4);
}

bool
is_silent(int fd)
{
	char byte;
	settle();
	return recv(fd, &byte, 1, MSG_PEEK) < 0 && errno == EAGAIN;
}

struct packet
take_datagram(int fd)
{
	struct packet packet;
	socklen_t size = sizeof packet.from;
	RUN_UNTIL(!is_silent(fd));
	ssize_t len =
		recvfrom(fd, packet.bytes, sizeof packet.bytes, 0, (void *)&packet.from, &size);
	ck_assert_int_ge(len, HEADER_SIZE);
	packet.len = len;
	return packet;
}

struct packet
take_query(const struct nameserver *server, const char *name)
{
	ck_assert_msg(!is_silent(server->udp), "nothing was sent for %s", name);
	struct packet query = take_datagram(server->udp);
	ck_assert_str_eq(name_asked(&query), name);
	return query;
}

struct packet
take_framed(int fd)
{
	struct packet packet = { 0 };
	RUN_UNTIL(recv(fd, packet.bytes, 2, MSG_PEEK) == 2);
	ck_assert_int_eq(recv(fd, packet.bytes, 2, 0), 2);
	packet.len = get16(&packet, 0);
	RUN_UNTIL(recv(fd, packet.bytes, packet.len, MSG_PEEK) == (ssize_t)packet.len);
	ck_assert_int_eq(recv(fd, packet.bytes, packet.len, 0), packet.len);
	return packet;
}

bool
was_closed(int fd)
{
	char byte;
	return !is_silent(fd) && recv(fd, &byte, 1, MSG_PEEK) <= 0;
}

void
send_reply(const struct nameserver *server, struct packet reply)
{
	ck_assert_int_eq(sendto(server->udp, reply.bytes, reply.len, 0, (void *)&reply.from,
	                        sizeof reply.from),
	                 reply.len);
}

void
send_framed(int fd, struct packet message)
{
	struct packet framed = { 0 };
	put16(&framed, message.len);
	put(&framed, message.bytes, message.len);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	ck_assert_int_eq(send(fd, framed.bytes, framed.len, MSG_NOSIGNAL), framed.len);
}

void
answer(const struct nameserver *server, const char *name, const char *address)
{
	struct packet query = take_query(server, name);
	send_reply(server, answer_to(&query, address));
}

void
decline(const struct nameserver *server, const char *name, unsigned flags)
{
	struct packet query = take_query(server, name);
	send_reply(server, reply_to(&query, flags));
}

static char paths[8][32];
static int path_count;

static void
remove_files(void)
{
	while (path_count > 0)
		unlink(paths[--path_count]);
}

const char *
file_of(const char *text)
{
	ck_assert_int_lt(path_count, COUNT(paths));
	if (path_count == 0)
		atexit(remove_files);
	char *path = paths[path_count++];
	snprintf(path, sizeof paths[0], "/tmp/eventail-dns-XXXXXX");
	int fd = mkstemp(path);
	send_text(fd, text);
	close(fd);
	return path;
}
