/* The resolver's settings on Windows, from adapters and a system folder that the test supplies. */
#include "fixture.h"

#ifdef _WIN32
#include <iptypes.h>

#include <event2/dns_compat.h>
#include <event2/event_compat.h>

#include "support/windows/imports.h"

static IP_ADAPTER_ADDRESSES adapters[3];
static int adapter_count;
static ULONG failure, size_needed;
static char system_folder[MAX_PATH];

static ULONG WINAPI
list_adapters(ULONG family, ULONG flags, void *unused, IP_ADAPTER_ADDRESSES *list, ULONG *size)
{
	if (*size < size_needed) {
		*size = size_needed;
		return ERROR_BUFFER_OVERFLOW;
	}
	*list = adapters[0];
	return failure != NO_ERROR ? failure : adapter_count == 0 ? ERROR_NO_DATA : NO_ERROR;
}

static UINT WINAPI
name_system_folder(char *path, UINT room)
{
	return snprintf(path, room, "%s", system_folder);
}

static void
add_adapter(const char *server, IF_OPER_STATUS status, WCHAR *suffix)
{
	static IP_ADAPTER_DNS_SERVER_ADDRESS servers[COUNT(adapters)];
	static struct sockaddr_storage addresses[COUNT(adapters)];
	int i = adapter_count++, len = sizeof *addresses;
	ck_assert_int_eq(evutil_parse_sockaddr_port(server, (void *)&addresses[i], &len), 0);
	servers[i].Address = (SOCKET_ADDRESS){ (void *)&addresses[i], len };
	adapters[i] = (IP_ADAPTER_ADDRESSES){ .OperStatus = status,
		                              .FirstDnsServerAddress = &servers[i],
		                              .DnsSuffix = suffix };
	if (i > 0)
		adapters[i - 1].Next = &adapters[i];
}

static const char *
in_system_folder(const char *name)
{
	static char path[2 * MAX_PATH];
	snprintf(path, sizeof path, "%s%s", system_folder, name);
	return path;
}

static const char *const folders[] = { "", "\\drivers", "\\drivers\\etc" };

static void
set_up(void)
{
	resolver_set_up();
	replace_import("GetAdaptersAddresses", list_adapters);
	replace_import("GetSystemDirectoryA", name_system_folder);
	snprintf(system_folder, sizeof system_folder, "%s.d", file_of(""));
	for (int i = 0; i < COUNT(folders); i++)
		ck_assert(CreateDirectoryA(in_system_folder(folders[i]), NULL));
	ck_assert(CopyFileA(file_of("# Hosts\r\n192.0.2.7 etc.test\r\n"),
	                    in_system_folder("\\drivers\\etc\\hosts"), TRUE));
}

static void
tear_down(void)
{
	DeleteFileA(in_system_folder("\\drivers\\etc\\hosts"));
	for (int i = COUNT(folders) - 1; i >= 0; i--)
		RemoveDirectoryA(in_system_folder(folders[i]));
	resolver_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static void
remake(int flags)
{
	evdns_base_free(dns, 0);
	dns = evdns_base_new(base, flags);
}

static const char *
servers(void)
{
	struct sockaddr_storage address;
	char host[64], port[8];
	for (int i = 0, len;
	     (len = evdns_base_get_nameserver_addr(dns, i, (void *)&address, sizeof address)) > 0;
	     i++) {
		getnameinfo((void *)&address, len, host, sizeof host, port, sizeof port,
		            NI_NUMERICHOST | NI_NUMERICSERV);
		note("%s#%s", host, port);
	}
	return story();
}

TEST_OURS_EACH(servers_of_adapters_that_are_up_and_the_hosts_file_are_loaded, 2)
{
	add_adapter("127.0.0.4", IfOperStatusDown, L"");
	add_adapter("fec0:0:0:ffff::1", IfOperStatusUp, L"");
	add_adapter("127.0.0.5", IfOperStatusUp, L"");
	remake(_i ? 0 : EVDNS_BASE_INITIALIZE_NAMESERVERS);
	if (_i == 1)
		ck_assert_int_eq(evdns_base_config_windows_nameservers(dns), 0);
	ck_assert_str_eq(servers(), "127.0.0.5#53");
	ck_assert_ptr_null(find_host("etc.test", AF_INET, 0));
	EXPECT("192.0.2.7#80");
}

TEST_OURS(long_list_of_adapters_is_fetched_whole)
{
	size_needed = 1 << 20;
	add_adapter("::1", IfOperStatusUp, L"");
	remake(EVDNS_BASE_INITIALIZE_NAMESERVERS);
	ck_assert_str_eq(servers(), "::1#53");
}

TEST_OURS(suffixes_of_the_adapters_are_searched)
{
	add_adapter("127.0.0.4", IfOperStatusUp, L"x.test");
	add_adapter("127.0.0.5", IfOperStatusUp, L"y.test");
	remake(EVDNS_BASE_INITIALIZE_NAMESERVERS);
	evdns_base_clear_nameservers_and_suspend(dns);
	use_nameserver(&first.address);
	evdns_base_resume(dns);
	resolve("h", 0);
	decline(&first, "h.x.test", DNS_ERR_NOTEXIST);
	answer(&first, "h.y.test", "192.0.2.1");
	EXPECT("192.0.2.1/60");
}

TEST_OURS_EACH(machine_with_no_server_gets_the_local_one_unless_declined, 2)
{
	if (_i == 1)
		add_adapter("127.0.0.4", IfOperStatusDown, L"");
	remake(EVDNS_BASE_INITIALIZE_NAMESERVERS);
	ck_assert_str_eq(servers(), "127.0.0.1#53");
	remake(EVDNS_BASE_INITIALIZE_NAMESERVERS | EVDNS_BASE_NAMESERVERS_NO_DEFAULT);
	ck_assert_str_eq(servers(), "");
}

TEST_OURS_EACH(failure_to_list_the_adapters_is_reported_and_brings_no_default, 2)
{
	failure = _i ? ERROR_NOT_ENOUGH_MEMORY : ERROR_GEN_FAILURE;
	remake(0);
	ck_assert_int_eq(evdns_base_config_windows_nameservers(dns), -1);
	ck_assert_ptr_nonnull(strstr(logged(), "cannot list the system's name servers"));
	ck_assert_str_eq(servers(), "");
	ck_assert_ptr_null(evdns_base_new(base, EVDNS_BASE_INITIALIZE_NAMESERVERS));
}

TEST_OURS(global_resolver_is_configured_likewise)
{
	add_adapter("127.0.0.5", IfOperStatusUp, L"");
	struct event_base *current = event_init();
	ck_assert_int_eq(evdns_config_windows_nameservers(), 0);
	ck_assert_int_eq(evdns_count_nameservers(), 1);
	evdns_shutdown(0);
	event_base_free(current);
}
#endif
