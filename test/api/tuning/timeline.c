#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <eventail.h>

#include "support/faults.h"
#include "support/loop.h"

static char folder[] = "/tmp/eventail-XXXXXX", path[64];

void traced_event(evutil_socket_t fd, short what, void *arg);

void
traced_event(evutil_socket_t fd, short what, void *arg)
{
}

static void
set_up(void)
{
	base_set_up();
	ck_assert_ptr_nonnull(mkdtemp(folder));
	snprintf(path, sizeof path, "%s/trace", folder);
}

static glob_t
files_matching(const char *suffix)
{
	char pattern[80];
	glob_t found = { 0 };
	snprintf(pattern, sizeof pattern, "%s%s", path, suffix);
	glob(pattern, 0, NULL, &found);
	return found;
}

static void
tear_down(void)
{
	base_tear_down();
	libevent_global_shutdown();
	glob_t found = files_matching("*");
	for (size_t i = 0; i < found.gl_pathc; i++)
		unlink(found.gl_pathv[i]);
	globfree(&found);
	rmdir(folder);
}

TEST_FIXTURE(set_up, tear_down)

/* Parses the file as strict JSON, and lists its slices as "track/name=count". */
static const char *
summary_of(const char *file)
{
	static char summary[1024];
	char command[1024];
	snprintf(command, sizeof command,
	         "python3 -ISc 'import json, collections\n"
	         "events = json.load(open(\"%s\"))\n"
	         "assert len({e[\"pid\"] for e in events}) == 1\n"
	         "tracks = {e[\"tid\"]: e[\"args\"][\"name\"] for e in events if e[\"name\"] == "
	         "\"thread_name\"}\n"
	         "slices = [tracks[e[\"tid\"]] + \"/\" + e[\"name\"] for e in events if e[\"ph\"] "
	         "== \"X\" and e[\"dur\"] >= 0]\n"
	         "print(*(f\"{k}={n}\" for k, n in sorted(collections.Counter(slices).items())), "
	         "sep=\", \", end=\"\")'",
	         file);
	FILE *output = popen(command, "r");
	summary[fread(summary, 1, sizeof summary - 1, output)] = '\0';
	ck_assert_int_eq(pclose(output), 0);
	return summary;
}

static void
run_callbacks(struct event_base *on, int count)
{
	for (int i = 0; i < count; i++)
		event_base_once(on, -1, EV_TIMEOUT, traced_event, NULL, NULL);
	event_base_dispatch(on);
}

static off_t
size_of(const char *file)
{
	struct stat status;
	ck_assert_int_eq(stat(file, &status), 0);
	return status.st_size;
}

void traced_job(void *unused);

void
traced_job(void *unused)
{
}

TEST_OURS(each_thread_of_the_pool_has_a_track)
{
	ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	ck_assert_int_eq(eventail_work_set_limits(base, 1, 0), 0);
	for (int i = 0; i < 2; i++)
		ck_assert_ptr_nonnull(eventail_work_queue(base, 0, traced_job, NULL, NULL));
	event_base_dispatch(base);
	ck_assert_int_eq(eventail_base_trace(base, NULL, 0), 0);
	ck_assert_ptr_nonnull(strstr(summary_of(path), "worker 0/traced_job=2"));
}
END_TEST

TEST_OURS(each_priority_and_the_polls_have_a_track)
{
	base_tear_down();
	base_set_up_with_fake_time();
	ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	ck_assert_str_eq(summary_of(path), "");
	run_callbacks(base, 2);
	event_base_priority_init(base, 10);
	event_base_once(base, -1, EV_TIMEOUT, traced_event, NULL, MS(5));
	event_base_dispatch(base);
	ck_assert_int_eq(eventail_base_trace(base, NULL, 0), 0);
	run_callbacks(base, 1);
	ck_assert_str_eq(summary_of(path), "base 1 polls/poll=1, base 1 priority 0/traced_event=2, "
	                                   "base 1 priority 5/traced_event=1");
}

static void *
trace_a_base_of_its_own(void *unused)
{
	struct event_base *own = event_base_new();
	if (eventail_base_trace(own, path, 0) == 0)
		run_callbacks(own, 3000);
	event_base_free(own);
	return NULL;
}

TEST_OURS(threads_share_the_file_without_mixing)
{
	pthread_t threads[2];
	for (int i = 0; i < COUNT(threads); i++)
		pthread_create(&threads[i], NULL, trace_a_base_of_its_own, NULL);
	for (int i = 0; i < COUNT(threads); i++)
		pthread_join(threads[i], NULL);
	ck_assert_str_eq(
		summary_of(path),
		"base 1 priority 0/traced_event=3000, base 2 priority 0/traced_event=3000");
}

static void
die_at_poll(void)
{
	raise(SIGKILL);
}

static void
run_and_get_killed_asleep(void)
{
	run_callbacks(base, 700);
	before_each_poll = die_at_poll;
	event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);
}

TEST_OURS(a_forked_child_writes_its_own_file_which_is_whole_after_a_kill)
{
	SKIP_ON_WINDOWS("fork");
	ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	run_callbacks(base, 1);
	int status = status_of_child(run_and_get_killed_asleep);
	ck_assert_int_eq(WTERMSIG(status), SIGKILL);
	run_callbacks(base, 1);
	base_tear_down();

	glob_t childs = files_matching(".*");
	ck_assert_uint_eq(childs.gl_pathc, 1);
	ck_assert_str_eq(summary_of(childs.gl_pathv[0]), "base 1 priority 0/traced_event=700");
	ck_assert_str_eq(summary_of(path), "base 1 priority 0/traced_event=2");
	globfree(&childs);
}

TEST_OURS(a_write_cut_at_a_page_leaves_whole_events)
{
	ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	run_callbacks(base, 2000);
	base_tear_down();

	char page[4096];
	int pages = 0;
	FILE *file = fopen(path, "r");
	for (; fread(page, sizeof page, 1, file) == 1 && ftell(file) + 3 < size_of(path); pages++) {
		size_t end = sizeof page;
		while (page[end - 1] == ' ')
			end--;
		ck_assert_mem_eq(page + end - 2, "}}", 2);
	}
	fclose(file);
	ck_assert_int_gt(pages, 40);
}

TEST_OURS(the_file_ends_at_its_size_limit_with_one_warning)
{
	ck_assert_int_eq(eventail_base_trace(base, path, 1), 0);
	run_callbacks(base, 20000);
	ck_assert_str_eq(logged(), "warn: the trace has reached its size limit, and ends here\n");
	ck_assert_int_le(size_of(path), 1 << 20);
	ck_assert_int_gt(size_of(path), 1000000);
	ck_assert_ptr_nonnull(strstr(summary_of(path), "traced_event="));
}

TEST_OURS(a_failed_write_ends_the_trace_and_leaves_it_whole)
{
	struct rlimit usual;
	getrlimit(RLIMIT_FSIZE, &usual);
	signal(SIGXFSZ, SIG_IGN);
	ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100000, usual.rlim_max });
	run_callbacks(base, 3000);
	setrlimit(RLIMIT_FSIZE, &usual);
	ck_assert_ptr_nonnull(strstr(logged(), "the trace cannot be written"));
	ck_assert_ptr_nonnull(strstr(summary_of(path), "traced_event="));
}

/* As a daemon does that closes what it did not open, while it has a base or between two. */
TEST_OURS_EACH(a_file_that_takes_over_the_descriptor_is_left_alone, 2)
{
	char own_path[80];
	snprintf(own_path, sizeof own_path, "%s-own", path);
	int own = creat(own_path, 0600), next = dup(own);
	close(next);
	ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	if (_i == 1)
		eventail_base_trace(base, NULL, 0);
	ck_assert_int_eq(dup2(own, next), next);
	if (_i == 1)
		ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	run_callbacks(base, 3);
	eventail_base_trace(base, NULL, 0);

	ck_assert_int_eq(size_of(own_path), 0);
	ck_assert_str_eq(summary_of(path), _i == 1 ? "base 1 priority 0/traced_event=3" : "");
	ck_assert_int_eq(strstr(logged(), "ends here") != NULL, _i == 0);
	ck_assert_int_eq(close(next), 0);
}

TEST_OURS(a_second_path_or_a_bad_one_is_refused)
{
	ck_assert_int_eq(eventail_base_trace(base, folder, 0), -1);
	ck_assert_int_eq(errno, ON_WINDOWS ? EACCES : EISDIR);

	struct event_base *other = event_base_new();
	ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	ck_assert_int_eq(eventail_base_trace(other, folder, 0), -1);
	ck_assert_int_eq(errno, EBUSY);
	event_base_free(other);
}

TEST_OURS(a_relative_path_holds_after_a_change_of_directory)
{
	ck_assert_int_eq(chdir(folder), 0);
	ck_assert_int_eq(eventail_base_trace(base, "trace", 0), 0);
	ck_assert_int_eq(chdir("/"), 0);
	struct event_base *other = event_base_new();
	ck_assert_int_eq(eventail_base_trace(other, path, 0), 0);
	event_base_free(other);
	ck_assert_int_gt(size_of(path), 0);
}

TEST_OURS(a_file_that_is_in_use_is_left_for_one_named_after_the_process)
{
	char own_path[80];
	snprintf(own_path, sizeof own_path, "%s.%d", path, (int)getpid());
	int holder = creat(path, 0600);
	ck_assert_int_eq(flock(holder, LOCK_EX), 0);
	ck_assert_int_eq(eventail_base_trace(base, path, 0), 0);
	ck_assert_int_eq(size_of(path), 0);
	ck_assert_int_gt(size_of(own_path), 0);
	close(holder);
}

static bool
trace_a_callback(void)
{
	struct event_base *own = event_base_new();
	if (own == NULL)
		return false;
	bool traced = eventail_base_trace(own, path, 0) == 0;
	run_callbacks(own, 1);
	event_base_free(own);
	libevent_global_shutdown();
	return traced;
}

TEST_OURS(a_failed_system_call_is_reported_and_leaks_nothing)
{
	base_tear_down();
	fail_each_system_call(trace_a_callback);
	base_set_up();
}
