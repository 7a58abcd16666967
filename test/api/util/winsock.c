/* Where Windows differs from the other systems. Where it is harsher than Wine, a stand-in for the
 * system's call does what Windows would. */
#include "support/loop.h"

#ifdef _WIN32
#include <iptypes.h>
#include <mswsock.h>
#include <stdatomic.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/dns.h>
#include <event2/http.h>
#include <event2/thread.h>

#include "support/sockets.h"
#include "support/windows/imports.h"

static void
set_up(void)
{
	ck_assert_int_eq(evthread_use_windows_threads(), 0);
	base_set_up();
}

TEST_FIXTURE(set_up, base_tear_down)

/* Inheritance */

static bool
is_inheritable(SOCKET fd)
{
	DWORD flags;
	ck_assert(GetHandleInformation((HANDLE)fd, &flags));
	return flags & HANDLE_FLAG_INHERIT;
}

TEST(child_process_can_inherit_a_socket_pair)
{
	evutil_socket_t pair[2];
	ck_assert_int_eq(evutil_socketpair(AF_INET, SOCK_STREAM, 0, pair), 0);
	ck_assert(is_inheritable(pair[0]) && is_inheritable(pair[1]));
}

static SOCKET newest_socket;

static SOCKET WINAPI
open_with_inheritable_duplicates(int family, int type, int protocol, WSAPROTOCOL_INFOW *original,
                                 GROUP group, DWORD flags)
{
	newest_socket = WSASocketW(family, type, protocol, original, group, flags);
	if (original != NULL)
		SetHandleInformation((HANDLE)newest_socket, HANDLE_FLAG_INHERIT,
		                     HANDLE_FLAG_INHERIT);
	return newest_socket;
}

TEST_OURS(wake_up_is_not_inherited)
{
	replace_import("WSASocketW", open_with_inheritable_duplicates);
	struct event_base *other = event_base_new();
	ck_assert(!is_inheritable(newest_socket));
	event_base_free(other);
}

TEST_OURS(lingering_socket_is_not_inherited)
{
	struct sockaddr_in address;
	struct evhttp *http = evhttp_new(base);
	evhttp_set_max_body_size(http, 1);
	ck_assert_int_eq(evhttp_accept_socket(http, loopback_socket(SOCK_STREAM, &address)), 0);
	replace_import("WSASocketW", open_with_inheritable_duplicates);
	send_text(connect_to(&address),
	          "POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\nab");
	RUN_UNTIL(newest_socket != 0);
	ck_assert(!is_inheritable(newest_socket));
	evhttp_free(http);
}

/* Connecting */

static int WINAPI
poll_and_see_nothing(WSAPOLLFD *question, ULONG count, int ms)
{
	question->revents = 0;
	return 0;
}

static void
save_error(struct bufferevent *bev, short what, void *error)
{
	*(int *)error = what & BEV_EVENT_ERROR ? EVUTIL_SOCKET_ERROR() : -1;
}

TEST(refusal_that_wsapoll_misses_is_reported)
{
	struct sockaddr_in address;
	int error = 0;
	refusing_socket(&address);
	replace_import("WSAPoll", poll_and_see_nothing);
	struct bufferevent *bev =
		bufferevent_socket_new(base, -1, BEV_OPT_THREADSAFE | BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(bev, NULL, NULL, save_error, &error);
	ck_assert_int_eq(bufferevent_socket_connect(bev, (void *)&address, sizeof address), 0);
	RUN_UNTIL(error != 0);
	ck_assert_int_eq(error, WSAECONNREFUSED);
	bufferevent_free(bev);
}

static int connects;

static int WINAPI
count_connect(SOCKET fd, const struct sockaddr *address, int len)
{
	connects += ((const struct sockaddr_in *)address)->sin_port != 0;
	return (connect)(fd, address, len);
}

static int WINAPI
name_peer_even_if_unconnected(SOCKET fd, struct sockaddr *address, int *len)
{
	return getsockname(fd, address, len);
}

static void
note_done(struct evhttp_request *req, void *done)
{
	*(bool *)done = true;
}

/* A failure on a socket that is connected is one of the handshake, which is not tried again. */
TEST_OURS(refused_connect_is_retried_though_getpeername_succeeds)
{
	struct sockaddr_in address;
	bool done = false;
	refusing_socket(&address);
	replace_import("connect", count_connect);
	replace_import("getpeername", name_peer_even_if_unconnected);
	struct evhttp_connection *conn =
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port));
	evhttp_connection_set_retries(conn, 1);
	evhttp_connection_set_initial_retry_tv(conn, MS(1));
	evhttp_make_request(conn, evhttp_request_new(note_done, &done), EVHTTP_REQ_GET, "/");
	RUN_UNTIL(done);
	ck_assert_int_eq(connects, 2);
	evhttp_connection_free(conn);
}

/* DNS */

static int receives;
static BOOL reports_resets = TRUE;

static int WINAPI
receive_a_reset_first(SOCKET fd, char *out, int room, int flags, struct sockaddr *from, int *len)
{
	if (receives++ > 0)
		return (recvfrom)(fd, out, room, flags, from, len);
	WSASetLastError(WSAECONNRESET);
	return SOCKET_ERROR;
}

static int WINAPI
note_control(SOCKET fd, DWORD code, void *in, DWORD in_len, void *out, DWORD room, DWORD *got,
             WSAOVERLAPPED *overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE done)
{
	if (code == SIO_UDP_CONNRESET)
		reports_resets = *(BOOL *)in;
	return WSAIoctl(fd, code, in, in_len, out, room, got, overlapped, done);
}

static void
drop_request(struct evdns_server_request *req, void *done)
{
	*(bool *)done = true;
	evdns_server_request_drop(req);
}

TEST_OURS(server_port_reads_past_an_icmp_error_and_turns_them_off)
{
	static const char query[] = "\0\1\0\0\0\1\0\0\0\0\0\0\1h\0\0\1\0\1";
	struct sockaddr_in address;
	bool done = false;
	int fd = loopback_socket(SOCK_DGRAM, &address);
	replace_import("recvfrom", receive_a_reset_first);
	replace_import("WSAIoctl", note_control);
	struct evdns_server_port *port =
		evdns_add_server_port_with_base(base, fd, 0, drop_request, &done);
	sendto(fd, query, sizeof query - 1, 0, (void *)&address, sizeof address);
	RUN_UNTIL(done);
	ck_assert(!reports_resets);
	evdns_close_server_port(port);
}

static ULONG WINAPI
list_site_local_server(ULONG family, ULONG flags, void *unused, IP_ADAPTER_ADDRESSES *list,
                       ULONG *size)
{
	static struct sockaddr_in6 address = { AF_INET6,
		                               .sin6_addr.s6_addr = { 0xfe, 0xc0, [15] = 3 } };
	static IP_ADAPTER_DNS_SERVER_ADDRESS server = { .Address = { (void *)&address,
		                                                     sizeof address } };
	*list = (IP_ADAPTER_ADDRESSES){ .OperStatus = IfOperStatusUp,
		                        .FirstDnsServerAddress = &server,
		                        .DnsSuffix = L"" };
	return NO_ERROR;
}

TEST_OURS(site_local_name_server_is_no_placeholder)
{
	replace_import("GetAdaptersAddresses", list_site_local_server);
	struct evdns_base *dns = evdns_base_new(base, EVDNS_BASE_INITIALIZE_NAMESERVERS |
	                                                      EVDNS_BASE_NAMESERVERS_NO_DEFAULT);
	ck_assert_int_eq(evdns_base_count_nameservers(dns), 1);
	evdns_base_free(dns, 0);
}

/* Files */

enum { FILE_SIZE = 1 << 20 };

static int file;

/* Its position is at its end. */
static void
make_file(DWORD sharing)
{
	static char contents[FILE_SIZE] = "start";
	char folder[MAX_PATH], path[MAX_PATH];
	ck_assert(GetTempPathA(sizeof folder, folder) && GetTempFileNameA(folder, "et", 0, path));
	HANDLE handle = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, sharing, NULL,
	                            OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, NULL);
	file = _open_osfhandle((intptr_t)handle, _O_BINARY);
	ck_assert_int_eq(_write(file, contents, FILE_SIZE), FILE_SIZE);
}

static struct evbuffer *
buffer_of_file(void)
{
	struct evbuffer *buf = evbuffer_new();
	ck_assert_int_eq(evbuffer_add_file(buf, file, 0, FILE_SIZE), 0);
	return buf;
}

static void
assert_start_and_free(struct evbuffer *buf)
{
	char start[sizeof "start"];
	ck_assert_int_eq(evbuffer_copyout(buf, start, sizeof start), sizeof start);
	ck_assert_str_eq(start, "start");
	evbuffer_free(buf);
}

static int64_t position_after_read;

static BOOL WINAPI
read_and_note_position(HANDLE handle, void *out, DWORD len, DWORD *got, OVERLAPPED *at)
{
	BOOL worked = ReadFile(handle, out, len, got, at);
	position_after_read = _telli64(file);
	return worked;
}

/* Another thread may be writing there. */
TEST_OURS(reading_a_buffers_file_never_moves_the_programs_position)
{
	make_file(FILE_SHARE_READ);
	struct evbuffer *buf = buffer_of_file();
	replace_import("ReadFile", read_and_note_position);
	assert_start_and_free(buf);
	ck_assert_int_eq(position_after_read, FILE_SIZE);
}

TEST(file_that_is_not_shared_can_be_added)
{
	make_file(0);
	assert_start_and_free(buffer_of_file());
}

static BOOL WINAPI
read_as_if_overlapped(HANDLE handle, void *out, DWORD len, DWORD *got, OVERLAPPED *at)
{
	ck_assert(ReadFile(handle, out, len, &(DWORD){ 0 }, at));
	SetLastError(ERROR_IO_PENDING);
	return FALSE;
}

TEST(read_that_is_left_pending_is_waited_for)
{
	make_file(0);
	replace_import("ReadFile", read_as_if_overlapped);
	assert_start_and_free(buffer_of_file());
}

static BOOL WINAPI
read_as_if_locked(HANDLE handle, void *out, DWORD len, DWORD *got, OVERLAPPED *at)
{
	SetLastError(ERROR_LOCK_VIOLATION);
	return FALSE;
}

TEST(locked_file_can_be_added)
{
	make_file(FILE_SHARE_READ);
	replace_import("ReadFile", read_as_if_locked);
	assert_start_and_free(buffer_of_file());
}

/* Signals */

static struct event *interrupt;
static HANDLE deleter;

static DWORD WINAPI
delete_interrupt(void *unused)
{
	return event_del(interrupt);
}

static __p_sig_fn_t
let_a_deletion_go_first(int number, __p_sig_fn_t handler)
{
	static atomic_flag has_begun = ATOMIC_FLAG_INIT;
	if (!atomic_flag_test_and_set(&has_begun)) {
		deleter = CreateThread(NULL, 0, delete_interrupt, NULL, 0, NULL);
		WaitForSingleObject(deleter, 300);
	}
	return signal(number, handler);
}

TEST_OURS(handler_stays_away_if_its_event_is_deleted_as_the_signal_comes)
{
	signal(SIGINT, SIG_IGN);
	interrupt = evsignal_new(base, SIGINT, do_nothing, NULL);
	ck_assert_int_eq(event_add(interrupt, NULL), 0);
	replace_import("signal", let_a_deletion_go_first);
	raise(SIGINT);
	ck_assert_int_eq(WaitForSingleObject(deleter, INFINITE), WAIT_OBJECT_0);
	ck_assert(signal(SIGINT, SIG_DFL) == SIG_IGN);
	event_free(interrupt);
}
#endif
