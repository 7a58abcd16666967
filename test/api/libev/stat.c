#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

static char folder[32], path[64];
static ev_stat watcher;

static void
set_up(void)
{
	scene_set_up_with_fake_time();
	/* /tmp may be an overlay, where inotify is not relied on. */
	sprintf(folder, "%s/eventail-stat-XXXXXX", access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
	ck_assert_ptr_nonnull(mkdtemp(folder));
	ck_assert_int_eq(chdir(folder), 0);
}

static void
tear_down(void)
{
	unlink("file");
	unlink("inner/file");
	unlink("inner/other");
	remove("inner");
	unlink("moved/file");
	rmdir("moved");
	rmdir(folder);
	scene_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static void
append(const char *name, const char *text)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
	ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static void
note_size(struct ev_loop *loop, ev_stat *changed, int events)
{
	if (changed->attr.st_nlink == 0)
		note("gone");
	else
		note("%ld", (long)changed->attr.st_size);
}

static void
watch(ev_stat *stat, const char *name)
{
	snprintf(path, sizeof path, "%s/%s", folder, name);
	ev_stat_init(stat, note_size, path, 10);
	ev_stat_start(the_loop, stat);
}

TEST_EACH(a_path_is_followed_through_its_life, 2)
{
	ev_loop_destroy(the_loop);
	the_loop = ev_default_loop(_i ? EVFLAG_NOENV | EVFLAG_NOINOTIFY : 0);
	watch(&watcher, "file");
	ck_assert_int_eq(watcher.attr.st_nlink, 0);
	append("file", "a");
	ck_assert_str_eq(next_story(), "1");
	append("file", "b");
	ck_assert_str_eq(next_story(), "2");
	ck_assert_int_eq(watcher.prev.st_size, 1);
	append("new", "abc");
	rename("new", "file");
	ck_assert_str_eq(next_story(), "3");
	append("file", "d");
	ck_assert_str_eq(next_story(), "4");
	unlink("file");
	ck_assert_str_eq(next_story(), "gone");
#ifdef EVENT__HAVE_SYS_INOTIFY_H
	ASSERT_NEAR(elapsed(), _i ? 50 : 0);
#endif

	ev_stat_stop(the_loop, &watcher);
	ck_assert_int_eq(ev_run(the_loop, 0), 0);
}
END_TEST

TEST(a_path_may_appear_with_its_folder)
{
	watch(&watcher, "inner/file");
	mkdir("inner", 0700);
	turn();
	append("inner/file", "a");
	ck_assert_str_eq(next_story(), "1");
}
END_TEST

TEST_OURS_EACH(a_path_is_followed_when_its_folder_is_replaced, 2)
{
	bool is_link = _i;
	mkdir("moved", 0700);
	append("moved/file", "a");
	ck_assert_int_eq(is_link ? symlink("moved", "inner") : rename("moved", "inner"), 0);
	watch(&watcher, "inner/file");
	ck_assert_int_eq(is_link ? unlink("inner") : rename("inner", "moved"), 0);
	mkdir("inner", 0700);
	append("inner/file", "abc");
	ck_assert_str_eq(next_story(), "3");

	append("inner/file", "d");
	ck_assert_str_eq(next_story(), "4");
}
END_TEST

TEST(stat_takes_a_change_without_an_event)
{
	append("file", "a");
	watch(&watcher, "file");
	append("file", "b");
	ev_stat_stat(the_loop, &watcher);
	turn();
	ck_assert_int_eq(watcher.attr.st_size, 2);
	ASSERT_STORY("");
}
END_TEST

TEST(stopping_one_watcher_of_a_file_leaves_the_other)
{
	ev_stat other;
	append("file", "a");
	watch(&watcher, "file");
	watch(&other, "file");
	ev_stat_stop(the_loop, &other);
	turn();
	append("file", "b");
	ck_assert_str_eq(next_story(), "2");
}
END_TEST

LINUX_ONLY(notices_of_changes, "inotify")
#ifdef EVENT__HAVE_SYS_INOTIFY_H
static void
stop_in_the_child(void)
{
	ev_stat_stop(the_loop, &watcher);
}

TEST(watches_survive_a_fork_on_either_side)
{
	append("file", "a");
	watch(&watcher, "file");
	ck_assert_int_eq(status_of_child(stop_in_the_child), 0);
	append("file", "b");
	turn();
	ASSERT_STORY("2");

	ev_loop_fork(the_loop);
	turn();
	append("file", "c");
	turn();
	ASSERT_STORY("3");
}
END_TEST

static void
finish_the_turn(void)
{
	ev_invoke_pending(the_loop);
}

static void
fork_first(struct ev_loop *loop, ev_check *check, int events)
{
	ck_assert_int_eq(status_of_child(finish_the_turn), 0);
}

TEST(a_child_forked_in_a_callback_takes_no_notice_of_its_parent)
{
	ev_check first;
	ev_check_init(&first, fork_first);
	ev_set_priority(&first, EV_MAXPRI);
	ev_check_start(the_loop, &first);
	append("file", "a");
	watch(&watcher, "file");
	append("file", "b");
	turn();
	ASSERT_STORY("2");
}
END_TEST

static long
inotify_queue_limit(void)
{
	char text[32] = "";
	int fd = open("/proc/sys/fs/inotify/max_queued_events", O_RDONLY);
	ssize_t len = read(fd, text, sizeof text - 1);
	close(fd);
	return len > 0 ? strtol(text, NULL, 10) : LONG_MAX;
}

TEST_OURS(a_change_is_seen_at_once_though_its_notice_was_dropped)
{
	long limit = inotify_queue_limit();
	if (limit > 20000)
		return;
	mkdir("inner", 0700);
	int busy[] = { creat("inner/file", 0600), creat("inner/other", 0600) };
	append("file", "a");
	ev_stat noisy;
	ev_stat_init(&noisy, note_size, "inner", 0);
	ev_stat_start(the_loop, &noisy);
	watch(&watcher, "file");

	long written = 0;
	for (long i = 0; i <= limit; i++) /* Equal notices in a row would merge. */
		written += write(busy[i % 2], "x", 1);
	ck_assert_int_gt(written, limit);
	append("file", "b");
	ck_assert_str_eq(next_story(), "2");
	ASSERT_NEAR(elapsed(), 0);
}
END_TEST

TEST(reading_a_file_is_no_change)
{
	if (strstr(folder, "/dev/shm") == NULL)
		return;
	append("file", "a");
	utimensat(AT_FDCWD, "file", (struct timespec[]){ { 1000, 0 }, { 2000, 0 } }, 0);
	watch(&watcher, "file");
	int fd = open("file", O_RDONLY);
	ck_assert_int_eq(read(fd, &(char){ 0 }, 1), 1);
	close(fd);
	let_pass(60);
	turn();
	ASSERT_STORY("");
}
END_TEST
#endif

TEST_OURS(a_change_within_one_second_is_seen)
{
	append("file", "a");
	utimensat(AT_FDCWD, "file", (struct timespec[]){ { 1000, 0 }, { 1000, 0 } }, 0);
	watch(&watcher, "file");
	utimensat(AT_FDCWD, "file", (struct timespec[]){ { 1000, 0 }, { 1000, 500000000 } }, 0);
	ck_assert_str_eq(next_story(), "1");
}
END_TEST

TEST(starting_raises_a_short_interval_in_the_watcher)
{
	const ev_tstamp given[] = { 0, -1, 0.001, 2 }, kept[] = { 0, 0.1074891, 0.1074891, 2 };
	for (int i = 0; i < COUNT(given); i++) {
		ev_stat_init(&watcher, note_size, folder, given[i]);
		ev_stat_start(the_loop, &watcher);
		ck_assert_double_eq_tol(watcher.interval, kept[i], 1e-9);
		ev_stat_stop(the_loop, &watcher);
	}
}
END_TEST
