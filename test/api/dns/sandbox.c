/* The resolver under seccomp filters that kill for what a sandboxed program does not expect. */
#include "fixture.h"

LINUX_ONLY(resolver_in_a_sandbox, "seccomp")
#if defined __linux__ && defined __LP64__ && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

TEST_FIXTURE(resolver_set_up, resolver_tear_down)

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_IF(value, if_so, if_not) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, if_so, if_not)
#define KILL BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static bool
install(struct sock_filter *filter, unsigned short len)
{
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ len, filter }) == 0;
}

static void
forbid(unsigned call)
{
	struct sock_filter filter[] = { LOAD(nr), SKIP_IF(call, 0, 1), KILL, ALLOW };
	if (!install(filter, COUNT(filter)))
		puts("skipped: no seccomp filter can be installed");
}

static void
forbid_unusual_calls(void)
{
	forbid(SYS_sendmmsg);
	forbid(SYS_recvmmsg);
	forbid(SYS_getsockopt);
	forbid(SYS_setsockopt);
}

TEST_EACH(lookups_need_only_sendto_and_recvfrom_once_the_servers_are_added, 2)
{
	SKIP_UNDER_VALGRIND("it does not pass seccomp filters on");
	if (_i == 1)
		use_nameserver(&second.address);
	forbid_unusual_calls();
	forbid(SYS_socket);
	forbid(SYS_connect);
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < 20; i++)
			resolve("host.test", 0);
		for (int i = 0; i < 20; i++)
			answer(is_silent(first.udp) ? &second : &first, "host.test", "192.0.2.1");
		ck_assert_uint_eq(strlen(settled_story()), 20 * sizeof "192.0.2.1/60" - 1);
		run_for_ms(2000);
	}
}

TEST_OURS(retry_over_tcp_keeps_to_what_tor_allows)
{
	SKIP_UNDER_VALGRIND("it does not pass seccomp filters on");
	struct sock_filter only_named_tcp[] = {
		LOAD(nr),      SKIP_IF(SYS_socket, 0, 3),
		LOAD(args[2]), SKIP_IF(IPPROTO_TCP, 1, 0),
		KILL,          ALLOW,
	};
	listen(first.tcp, 1);
	forbid_unusual_calls();
	forbid(SYS_readv);
	install(only_named_tcp, COUNT(only_named_tcp));
	resolve("host.test", 0);
	decline(&first, "host.test", TC);

	int fd;
	RUN_UNTIL((fd = accept4(first.tcp, NULL, NULL, SOCK_NONBLOCK)) >= 0);
	struct packet query = take_framed(fd), reply = answer_to(&query, "192.0.2.1");
	struct packet framed = { 0 };
	put16(&framed, reply.len);
	put(&framed, reply.bytes, reply.len);
	ck_assert_int_eq(send(fd, framed.bytes, framed.len, 0), framed.len);
	EXPECT("192.0.2.1/60");
}

#endif
