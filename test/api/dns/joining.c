/* Queries that leave together reach the server whole, whatever the kernel makes of joining them. */
#include "fixture.h"

#include <errno.h>
#include <netinet/udp.h>

#include "support/interpose.h"

#if defined EVENT__HAVE_SENDMMSG && defined UDP_SEGMENT && defined __GLIBC__

enum { LOOKUPS = 150 };

static struct kernel {
	int error; /* For a joined message of more than `most_joined` datagrams. */
	size_t most_joined;
	bool lacks_sendmmsg; /* As under a seccomp filter that answers with an error. */
	bool ignores_option; /* Before Linux 4.18. */
	bool drops_joined;
} kernel;
static bool playing_kernel;
static int joined_messages;

static void
set_up(void)
{
	playing_kernel = true;
	resolver_set_up();
}

TEST_FIXTURE(set_up, resolver_tear_down)

/* These take the place of those in support/, so they give its faults too. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

INTERPOSE(int, getsockopt, int fd, int level, int option, void *value, socklen_t *len)
{
	if (level == SOL_SOCKET || !(kernel.ignores_option || FAULT(ENOPROTOOPT)))
		return LIBC(getsockopt)(fd, level, option, value, len);
	errno = ENOPROTOOPT;
	return -1;
}

static bool
send_as_kernel(int fd, struct msghdr message, int flags)
{
	bool is_joined = message.msg_controllen > 0;
	joined_messages += is_joined;
	if (kernel.ignores_option)
		message.msg_controllen = 0;
	errno = kernel.error;
	if (kernel.lacks_sendmmsg ||
	    (is_joined && kernel.error != 0 && message.msg_iovlen > kernel.most_joined))
		return false;
	return (is_joined && kernel.drops_joined) || sendmsg(fd, &message, flags) >= 0;
}

INTERPOSE(int, sendmmsg, int fd, struct mmsghdr *messages, unsigned count, int flags)
{
	int fault = FAULT(EAGAIN, EINTR, SHORT_COUNT, ENOBUFS), sent = 0;
	int limit = fault == SHORT_COUNT ? 1 : fault ? 0 : (int)count;
	if (!playing_kernel && limit > 0)
		return LIBC(sendmmsg)(fd, messages, limit, flags);
	while (sent < limit && send_as_kernel(fd, messages[sent].msg_hdr, flags))
		sent++;
	return sent > 0 ? sent : -1;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Runs of 1, 3, 1, 25 and 120 names, each longer than those of the run before. */
static const char *
name_of(int i)
{
	static char name[32];
	int digits = 3 + (i >= 1) + (i >= 4) + (i >= 5) + (i >= 30);
	snprintf(name, sizeof name, "n%0*d.test", digits, i);
	return name;
}

static void
ask_many(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	static int asked;
	for (int i = 0; i < LOOKUPS / 10; i++)
		resolve(name_of(asked++), 0);
}

static void
ask_in_a_burst(void)
{
	static struct packet queries[10];
	evdns_base_clear_nameservers_and_suspend(dns);
	use_nameserver(&first.address);
	set_option("max-inflight", "200");
	for (int i = 0; i < COUNT(queries); i++) {
		evdns_base_resolve_ipv4(dns, "x.test", 0, ask_many, NULL);
		queries[i] = take_query(&first, "x.test");
	}
	for (int i = 0; i < COUNT(queries); i++)
		send_reply(&first, answer_to(&queries[i], "192.0.2.1"));
	settle();
}

static const struct kernel kernels[] = {
	{ 0 },
	{ .error = EIO },      /* A device that cannot compute checksums. */
	{ .error = EINVAL },   /* A segment over the MTU of the path, */
	{ .error = EMSGSIZE }, /* which later kernels report so. */
	{ .error = EINVAL, .most_joined = 32 },
	{ .error = ENOSYS, .lacks_sendmmsg = true },
	{ .ignores_option = true },
};

TEST_OURS_EACH(each_query_arrives_once_and_in_order, COUNT(kernels))
{
	kernel = kernels[_i];
	ask_in_a_burst();
	for (int i = 0; i < LOOKUPS; i++)
		ck_assert_uint_eq(take_query(&first, name_of(i)).len, query_for(name_of(i), A).len);
	ck_assert(is_silent(first.udp));
	ck_assert_int_eq(joined_messages == 0, kernel.ignores_option);
	ck_assert_ptr_null(strstr(logged(), "has failed"));
}

TEST_OURS(device_that_loses_joined_queries_is_given_no_more)
{
	kernel.drops_joined = true;
	find_host("host.test", AF_UNSPEC, 0);
	ck_assert(is_silent(first.udp));
	run_for_ms(5010);
	answer(&first, "host.test", "192.0.2.1");
	answer(&first, "host.test", "2001:db8::1");
	EXPECT("192.0.2.1#80 2001:db8::1#80");

	run_for_ms(1100);
	find_host("next.test", AF_UNSPEC, 0);
	take_query(&first, "next.test");
	take_query(&first, "next.test");
}

#endif
