/* Whatever a server port is sent, a reply is whole, fits the client and repeats what was asked. */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/event.h>

#include "fuzz/fuzz.h"
#include "wire/dns_message.h"

enum { LONGEST_QUERY = 1500 };

struct tally {
	bool was_called;
	unsigned records;
};

/* The low byte of each question's class says how many addresses it gets. */
static void
answer(struct evdns_server_request *request, void *arg)
{
	static const uint8_t addresses[4 * UINT8_MAX];
	struct tally *tally = arg;
	tally->was_called = true;
	for (int i = 0; i < request->nquestions; i++) {
		const char *name = request->questions[i]->name;
		uint8_t count = (uint8_t)request->questions[i]->class;
		fuzz_check(evdns_server_request_add_cname_reply(request, "a.test", name, 1) == 0);
		fuzz_check(evdns_server_request_add_a_reply(request, name, count, addresses, 1) ==
		           0);
		tally->records += 1 + count;
	}
	fuzz_check(evdns_server_request_respond(request, 0) == 0);
}

static void
check_questions(struct et_dns_reader *query, struct et_dns_reader *reply, unsigned count)
{
	struct et_dns_question asked, echoed;
	while (count-- > 0) {
		fuzz_check(et_dns_read_question(query, &asked));
		fuzz_check(et_dns_read_question(reply, &echoed));
		fuzz_check(asked.type == echoed.type && asked.class == echoed.class);
		fuzz_check(asked.name.len == echoed.name.len);
		fuzz_check(memcmp(asked.name.bytes, echoed.name.bytes, asked.name.len) == 0);
	}
}

static void
check_reply(struct et_dns_reader query, struct et_dns_reader reply, const struct tally *tally)
{
	struct et_dns_header asked, header;
	struct et_dns_record record;
	struct et_dns_name name;
	fuzz_check(et_dns_read_header(&query, &asked) && et_dns_read_header(&reply, &header));
	fuzz_check(header.id == asked.id && (header.flags & ~asked.flags & ET_DNS_QR));
	fuzz_check(!tally->was_called || !(asked.flags & ET_DNS_OPCODE));
	check_questions(&query, &reply, header.counts[ET_DNS_QUESTIONS]);

	unsigned answers = header.counts[ET_DNS_ANSWERS], opts = header.counts[ET_DNS_ADDITIONAL];
	for (unsigned i = 0; i < answers + opts; i++) {
		fuzz_check(et_dns_read_record(&reply, &record, &name));
		fuzz_check(record.type != ET_DNS_CNAME ||
		           et_dns_read_target(&reply, &record, &name));
	}
	fuzz_check(reply.at == reply.len);
	fuzz_check(opts == 1 || reply.len <= ET_DNS_PLAIN_UDP_SIZE);
	bool is_whole = answers == tally->records &&
	                header.counts[ET_DNS_QUESTIONS] == asked.counts[ET_DNS_QUESTIONS];
	fuzz_check(is_whole == !(header.flags & ET_DNS_TC));
}

FUZZ_TARGET(dns_query)
{
	static uint8_t reply[ET_DNS_MAX_SIZE];
	struct et_span query = fuzz_bytes(&input, LONGEST_QUERY);
	struct tally tally = { 0 };
	int fds[2];
	fuzz_check(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, fds) == 0);
	struct event_base *base = event_base_new();
	struct evdns_server_port *port =
		evdns_add_server_port_with_base(base, fds[0], 0, answer, &tally);

	fuzz_check(send(fds[1], query.data, query.len, 0) == (ssize_t)query.len);
	event_base_loop(base, EVLOOP_ONCE);
	ssize_t len = recv(fds[1], reply, sizeof reply, 0);
	fuzz_check(len > 0 || !tally.was_called);
	if (len >= 0)
		check_reply((struct et_dns_reader){ (const uint8_t *)query.data, query.len, 0 },
		            (struct et_dns_reader){ reply, (size_t)len, 0 }, &tally);

	evdns_close_server_port(port);
	event_base_free(base);
	close(fds[1]);
}
