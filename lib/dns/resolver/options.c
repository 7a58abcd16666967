#include "dns/resolver/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <event2/dns.h>

#include "sys/clock.h"
#include "sys/decimal.h"
#include "wire/dns_message.h"

enum { MAX_SECONDS = 1000 * 1000 * 1000 };

const struct et_dns_options et_dns_default_options = {
	.ndots = 1,
	.attempts = 3,
	.max_timeouts = 3,
	.max_in_flight = 64,
	.randomize_case = 1,
	.edns_udp_size = ET_DNS_PLAIN_UDP_SIZE,
	.probe_backoff_factor = 3,
	.max_probe_timeout_s = 3600,
	.timeout_ns = 5 * ET_NS_PER_S,
	.initial_probe_timeout_ns = 10 * ET_NS_PER_S,
	.allowed_skew_ns = 3 * ET_NS_PER_S,
	.tcp_idle_timeout_ns = 5 * ET_NS_PER_S,
};

struct option {
	const char *name;
	bool (*parse)(const struct option *option, const char *value, void *field);
	size_t offset;
	int group;
	int least, most; /* Whole numbers are clipped to this range. */
};

/* libevent refuses -1 alone among the negative numbers. */
static bool
parse_number(const struct option *option, const char *value, void *field)
{
	char *end;
	long number = strtol(value, &end, 10);
	if (*end != '\0' || number == -1)
		return false;
	*(int *)field = (int)ET_MAX(option->least, ET_MIN(number, option->most));
	return true;
}

/* The locale's own decimal mark is what libevent reads, and what a program's printf makes. */
static bool
parse_seconds(const struct option *option, const char *value, void *field)
{
	double seconds = et_parse_fraction(value);
	if (!(seconds >= 0.001))
		return false;
	*(int64_t *)field = (int64_t)(ET_MIN(seconds, MAX_SECONDS) * 1e6 + 1e-3) * ET_NS_PER_US;
	return true;
}

static bool
parse_switch(const struct option *option, const char *value, void *field)
{
	if (*value == '\0')
		*(bool *)field = true;
	return *value == '\0';
}

static bool
parse_address(const struct option *option, const char *value, void *field)
{
	return et_dns_parse_peer(value, field);
}

#define NUMBER(field, group, least, most)                                                          \
	parse_number, offsetof(struct et_dns_options, field), DNS_OPTION_##group, least, most
#define OTHER(kind, field, group)                                                                  \
	parse_##kind, offsetof(struct et_dns_options, field), DNS_OPTION_##group, 0, 0

static const struct option known_options[] = {
	{ "ndots", NUMBER(ndots, SEARCH, 0, INT_MAX) },
	{ "attempts", NUMBER(attempts, MISC, 1, 255) },
	{ "max-timeouts", NUMBER(max_timeouts, MISC, 1, 255) },
	{ "max-inflight", NUMBER(max_in_flight, MISC, 1, 65000) },
	{ "randomize-case", NUMBER(randomize_case, MISC, INT_MIN, INT_MAX) },
	{ "edns-udp-size", NUMBER(edns_udp_size, MISC, ET_DNS_PLAIN_UDP_SIZE, ET_DNS_MAX_SIZE) },
	{ "probe-backoff-factor", NUMBER(probe_backoff_factor, MISC, 1, 10) },
	{ "max-probe-timeout", NUMBER(max_probe_timeout_s, MISC, 1, 3600) },
	{ "so-rcvbuf", NUMBER(receive_buffer, MISC, 0, INT_MAX) },
	{ "so-sndbuf", NUMBER(send_buffer, MISC, 0, INT_MAX) },
	{ "cache-size", NUMBER(cache_size, MISC, 0, INT_MAX) },
	{ "timeout", OTHER(seconds, timeout_ns, MISC) },
	{ "initial-probe-timeout", OTHER(seconds, initial_probe_timeout_ns, MISC) },
	{ "getaddrinfo-allow-skew", OTHER(seconds, allowed_skew_ns, MISC) },
	{ "tcp-idle-timeout", OTHER(seconds, tcp_idle_timeout_ns, MISC) },
	{ "use-vc", OTHER(switch, use_tcp, MISC) },
	{ "ignore-tc", OTHER(switch, ignore_truncation, MISC) },
	{ "bind-to", OTHER(address, bind_to, NAMESERVERS) },
};

static const struct option *
find_option(const char *name)
{
	size_t len = strcspn(name, ":");
	for (size_t i = 0; i < ET_COUNT(known_options); i++) {
		const struct option *option = &known_options[i];
		if (strlen(option->name) == len && et_dns_same_bytes(option->name, name, len))
			return option;
	}
	return NULL;
}

uint32_t
et_dns_option_bit(const char *name)
{
	_Static_assert(ET_COUNT(known_options) <= 32, "each option needs a bit");
	const struct option *option = find_option(name);
	return option != NULL ? UINT32_C(1) << (option - known_options) : 0;
}

bool
et_dns_set_option(struct et_dns_options *options, const char *name, const char *value, int groups)
{
	const struct option *option = find_option(name);
	if (option == NULL || !(option->group & groups))
		return true;
	return (value != NULL || option->parse == parse_switch) &&
	       option->parse(option, value ? value : "", (char *)options + option->offset);
}
