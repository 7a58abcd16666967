/* Settings and logs in a program whose locale has a decimal comma and, like Turkish, no tie between
 * I and i. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <event2/dns.h>
#include <eventail.h>

#include "support/loop.h"
#include "support/process.h"

SKIP_FILE_ON_WINDOWS("localedef");

TEST_FIXTURE(fake_time_start, base_tear_down)

/* The status is of no use, since localedef complains of each category that is left out. */
static const char make_locale[] =
	"cd \"$1\"\n"
	"printf '%s\\n' '<escape_char> /' CHARMAP '<U0000>..<U007F> /x00' 'END CHARMAP' >map\n"
	"localedef -c -f ./map ./odd <<END\n"
	"LC_NUMERIC\n"
	"decimal_point \",\"\n"
	"thousands_sep \"\"\n"
	"grouping -1\n"
	"END LC_NUMERIC\n"
	"LC_CTYPE\n"
	"toupper (<U0061>,<U0041>)\n"
	"END LC_CTYPE\n"
	"END\n";

static void
run_script(const char *script, const char *folder)
{
	static struct process shell;
	process_start(&shell, (const char *[]){ "sh", "-c", script, "sh", folder, NULL });
	while (!process_ended(&shell))
		usleep(1000);
}

/* Says that the test is skipped if the system cannot make a locale. */
static bool
entered_odd_locale(void)
{
	if (!have_program("localedef"))
		return false;
	char folder[] = "/tmp/eventail-locale-XXXXXX";
	ck_assert_ptr_nonnull(mkdtemp(folder));
	run_script(make_locale, folder);
	setenv("LOCPATH", folder, 1);
	bool entered = setlocale(LC_NUMERIC, "odd") && setlocale(LC_CTYPE, "odd");
	run_script("rm -r \"$1\"", folder);
	if (entered && strcmp(localeconv()->decimal_point, ",") == 0)
		return true;
	fputs("skipped: the C library does not load what localedef makes\n", stderr);
	return false;
}

TEST_OURS(a_policy_is_known_in_capitals_in_any_locale)
{
	if (!entered_odd_locale())
		return;
	setenv("EVENTAIL_POLICY", "DRAIN", 1);
	base_set_up();
	ck_assert_int_eq(eventail_base_get_policy(base), EVENTAIL_POLICY_DRAIN);
}

TEST_OURS(dns_seconds_take_a_point_or_the_mark_of_the_locale)
{
	if (!entered_odd_locale())
		return;
	base_set_up();
	struct evdns_base *dns = evdns_base_new(base, 0);
	ck_assert_int_eq(evdns_base_set_option(dns, "timeout", "0.002"), 0);
	ck_assert_int_eq(evdns_base_set_option(dns, "timeout", "0,002"), 0);
	ck_assert_int_eq(evdns_base_set_option(dns, "timeout", "0.0002"), -1);
	ck_assert_int_eq(evdns_base_set_option(dns, "timeout", "1.5s"), -1);
	evdns_base_free(dns, 0);
}

static void
take_a_while(evutil_socket_t fd, short what, void *arg)
{
	fake_time_advance_us(20060);
}

TEST_OURS(logged_times_have_a_point_in_any_locale)
{
	if (!entered_odd_locale())
		return;
	setenv("EVENTAIL_SLOW_MS", "10", 1);
	setenv("EVENTAIL_STATS", "60", 1);
	base_set_up();
	event_base_once(base, -1, EV_TIMEOUT, take_a_while, NULL, NULL);
	event_base_dispatch(base);
	event_base_free(base);
	base = NULL;
	const char *log = logged();
	ck_assert_ptr_nonnull(strstr(log, "ran 20.1 ms"));
	ck_assert_ptr_nonnull(strstr(log, "longest 20.060 ms"));
}
