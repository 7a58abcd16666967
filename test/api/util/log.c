#include <event2/event.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/loop.h"

/* Exported for generated RPC code, and in no header. */
void event_warn(const char *format, ...);
void event_warnx(const char *format, ...);

static int last_severity = -1, debug_lines;
static char last_text[2000];

static void
remember(int severity, const char *text)
{
	last_severity = severity;
	debug_lines += severity == EVENT_LOG_DEBUG;
	snprintf(last_text, sizeof last_text, "%s", text);
}

TEST(callback_gets_the_severity_and_the_bare_text)
{
	event_set_log_callback(remember);
	event_warnx("%d %s", 3, "things");
	ck_assert_int_eq(last_severity, EVENT_LOG_WARN);
	ck_assert_str_eq(last_text, "3 things");

	event_warnx(NULL);
	ck_assert_str_eq(last_text, "");
}

TEST(system_errors_end_with_their_text)
{
	char expected[100];
	snprintf(expected, sizeof expected, "open 7: %s", strerror(ENOENT));
	event_set_log_callback(remember);
	errno = ENOENT;
	event_warn("open %d", 7);
	ck_assert_str_eq(last_text, expected);
}

TEST(long_messages_are_cut_at_1023_bytes)
{
	event_set_log_callback(remember);
	errno = ENOENT;
	event_warn("%5000s", "");
	ck_assert_uint_eq(strlen(last_text), 1023);
}

TEST_OURS(a_message_cannot_forge_another_line)
{
	event_set_log_callback(remember);
	event_warnx("host %s", "a\r\n[err] b\033");
	ck_assert_str_eq(last_text, "host a??[err] b?");
}

TEST(null_callback_restores_stderr)
{
	int ends[2], saved = dup(STDERR_FILENO);
	char text[100] = "";
	ck_assert_int_eq(pipe(ends), 0);
	event_set_log_callback(remember);
	event_set_log_callback(NULL);

	dup2(ends[1], STDERR_FILENO);
	event_warnx("hello");
	dup2(saved, STDERR_FILENO);
	close(ends[1]);

	ck_assert_int_gt(read(ends[0], text, sizeof text - 1), 0);
	ck_assert_str_eq(text, "[warn] hello\n");
	ck_assert_int_eq(last_severity, -1);
}

static int
debug_lines_of_a_run(void)
{
	debug_lines = 0;
	struct event_base *own = event_base_new();
	event_base_once(own, -1, EV_TIMEOUT, do_nothing, NULL, MS(1));
	event_base_dispatch(own);
	event_base_free(own);
	return debug_lines;
}

TEST(debug_lines_appear_only_while_enabled)
{
	event_set_log_callback(remember);
	ck_assert_int_eq(debug_lines_of_a_run(), 0);
	event_enable_debug_logging(EVENT_DBG_ALL);
	ck_assert_int_gt(debug_lines_of_a_run(), 0);
	event_enable_debug_logging(EVENT_DBG_NONE);
	ck_assert_int_eq(debug_lines_of_a_run(), 0);
}

#ifndef EVENT__DISABLE_DEBUG_MODE
static event_fatal_cb on_fatal;

static void
exit_with_code_plus_40(int code)
{
	_exit(last_severity == EVENT_LOG_ERR ? code + 40 : 0);
}

static void
just_return(int code)
{
}

static void
enable_debug_mode_twice(void)
{
	event_set_log_callback(remember);
	event_set_fatal_callback(exit_with_code_plus_40);
	event_set_fatal_callback(on_fatal);
	event_enable_debug_mode();
	event_enable_debug_mode();
}

TEST(fatal_callback_gets_the_code_after_the_error_is_logged)
{
	on_fatal = exit_with_code_plus_40;
	ck_assert_int_eq(status_of_child(enable_debug_mode_twice), W_EXITCODE(41, 0));
}

TEST(process_exits_if_the_fatal_callback_returns)
{
	on_fatal = just_return;
	ck_assert_int_eq(status_of_child(enable_debug_mode_twice), W_EXITCODE(1, 0));
}

TEST(null_removes_the_fatal_callback)
{
	on_fatal = NULL;
	ck_assert_int_eq(status_of_child(enable_debug_mode_twice), W_EXITCODE(1, 0));
}
#endif
