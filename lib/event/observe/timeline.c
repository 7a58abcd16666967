/* The timeline, as a JSON array in the Trace Event format.
 *
 * Each write ends with the closing bracket, which the next overwrites, so the file is whole JSON
 * between writes. A kill can cut a write short only at a page boundary, and no event straddles one;
 * the format allows the missing bracket that results. */
#include "event/observe/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sys/alloc.h"
#include "sys/file.h"
#include "sys/fork.h"
#include "sys/log.h"
#include "sys/once.h"
#include "sys/path.h"

enum { PAGE = 4096, LONGEST_EVENT = 512, BUFFER = 16 * PAGE, TRACKS_PER_BASE = 1000 };

static const char ending[] = "\n]\n";

static struct et_mutex mutex = ET_MUTEX_INIT;
static struct timeline {
	char *path;
	int64_t limit;
	int bases; /* How many are tracing. */

	enum { CLOSED, OPEN, REOPEN_AFTER_FORK } state;
	int fd;
	struct et_file_identity identity;
	int pid;
	int64_t written; /* Where the ending is. */
	size_t buffered;
	char *buffer;
} timeline;
static unsigned files_opened;

/* A program that knows nothing of the timeline may close every descriptor, and reuse the number. */
static bool
has_lost_descriptor(void)
{
	return timeline.state == OPEN && !et_file_is(timeline.fd, &timeline.identity);
}

static void
close_file(void)
{
	if (timeline.state == OPEN && !has_lost_descriptor())
		et_file_close(timeline.fd);
	timeline.state = CLOSED;
	timeline.buffered = 0;
}

static int
undo_short_write(void)
{
	ssize_t result = et_file_truncate(timeline.fd, timeline.written);
	if (result == 0)
		result = et_file_write(timeline.fd, timeline.written, ending, strlen(ending));
	return result < 0 ? (int)result : 0;
}

/* 0 or -errno. A failure ends the trace and leaves the file as it was. */
static int
write_buffer(void)
{
	if (timeline.state != OPEN || timeline.buffered == 0)
		return 0;
	if (has_lost_descriptor()) {
		close_file();
		return -EBADF;
	}
	size_t len = timeline.buffered + strlen(ending);
	memcpy(timeline.buffer + timeline.buffered, ending, sizeof ending);
	ssize_t wrote = et_file_write(timeline.fd, timeline.written, timeline.buffer, len);
	if (wrote == (ssize_t)len) {
		timeline.written += (int64_t)timeline.buffered;
		timeline.buffered = 0;
		return 0;
	}
	int err = wrote > 0 ? undo_short_write() : (int)wrote;
	close_file();
	return err ? err : -ENOSPC;
}

static void append(const char *format, ...) ET_PRINTF(1, 2);

static void
append(const char *format, ...)
{
	char event[LONGEST_EVENT];
	va_list values;
	va_start(values, format);
	vsnprintf(event, sizeof event, format, values);
	va_end(values);

	size_t len = strlen(event);
	size_t left_in_page = PAGE - (timeline.written + timeline.buffered) % PAGE;
	size_t padding = len > left_in_page ? left_in_page : 0;
	memset(timeline.buffer + timeline.buffered, ' ', padding);
	memcpy(timeline.buffer + timeline.buffered + padding, event, len);
	timeline.buffered += padding + len;
}

/* Returns the descriptor or -errno. */
static int
claim(const char *path)
{
	int fd = et_file_claim(path);
	int err = fd < 0 ? 0 : et_file_identify(fd, &timeline.identity);
	if (err)
		et_file_close(fd);
	return err ? err : fd;
}

static int
open_file(void)
{
	timeline.pid = (int)et_process_id();
	int fd = timeline.state == REOPEN_AFTER_FORK ? -EWOULDBLOCK : claim(timeline.path);
	if (fd == -EWOULDBLOCK) {
		char own_path[ET_PATH_MAX + 16];
		snprintf(own_path, sizeof own_path, "%s.%d", timeline.path, timeline.pid);
		fd = claim(own_path);
	}
	timeline.state = fd < 0 ? CLOSED : OPEN;
	if (fd < 0)
		return fd;

	timeline.fd = fd;
	timeline.written = 0;
	files_opened++;
	append("[\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":"
	       "\"Eventail\"}}",
	       timeline.pid);
	return write_buffer();
}

/* Warnings wait for the mutex to be free, because the program's log callback may do anything. */
static void
unlock_and_warn(int err)
{
	et_mutex_unlock(&mutex);
	if (err == -EFBIG)
		et_warn("the trace has reached its size limit, and ends here");
	else if (err)
		et_log(ET_LOG_WARN, -err, "the trace cannot be written, and ends here");
}

/* Makes sure that two events fit in the buffer, and in the file, or closes that. 0 or -errno. */
static int
make_room(void)
{
	enum { NEEDED = 3 * LONGEST_EVENT };
	if (timeline.state == REOPEN_AFTER_FORK)
		return open_file();
	if (timeline.state == OPEN &&
	    timeline.written + (int64_t)timeline.buffered + NEEDED > timeline.limit) {
		int err = write_buffer();
		close_file();
		return err ? err : -EFBIG;
	}
	return timeline.buffered + NEEDED > BUFFER ? write_buffer() : 0;
}

/* A base's track 0 has its polls, the next ones its priorities, and these its pool's threads. */
enum { FIRST_WORKER_TRACK = 1 + EVENT_MAX_PRIORITIES };

static void
add_slice(struct et_observer *observer, int track, const char *name, int64_t began, int64_t ended,
          const char *details)
{
	unsigned id = observer->number * TRACKS_PER_BASE + track;
	if (observer->tracks_named_in != files_opened) {
		observer->tracks_named_in = files_opened;
		memset(observer->named_tracks, 0, sizeof observer->named_tracks);
	}
	if (!observer->named_tracks[track]) {
		char role[32] = "polls";
		if (track >= FIRST_WORKER_TRACK)
			snprintf(role, sizeof role, "worker %d", track - FIRST_WORKER_TRACK);
		else if (track > 0)
			snprintf(role, sizeof role, "priority %d", track - 1);
		append(",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%u,\"name\":\"thread_name\","
		       "\"args\":{\"name\":\"base %u %s\"}}",
		       timeline.pid, id, observer->number, role);
		observer->named_tracks[track] = true;
	}
	/* Not %f, whose decimal point depends on the locale. */
	int64_t took = ended - began;
	append(",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%u,\"name\":\"%s\",\"ts\":%" PRId64
	       ".%03d,\"dur\":%" PRId64 ".%03d%s}",
	       timeline.pid, id, name, began / ET_NS_PER_US, (int)(began % ET_NS_PER_US),
	       took / ET_NS_PER_US, (int)(took % ET_NS_PER_US), details);
}

static void
record(struct et_observer *observer, int track, const char *name, int64_t began, int64_t ended,
       const char *details)
{
	et_mutex_lock(&mutex);
	int err = make_room();
	if (timeline.state == OPEN)
		add_slice(observer, track, name, began, ended, details);
	unlock_and_warn(err);
}

void
et_timeline_run(struct et_observer *observer, const struct et_run *run)
{
	char details[80];
	snprintf(details, sizeof details, ",\"args\":{\"fd\":%d,\"waited_us\":%" PRId64 "}",
	         run->fd, run->waited / ET_NS_PER_US);
	record(observer, 1 + run->priority, run->blamed->name, run->began, run->ended, details);
}

void
et_timeline_job(struct et_observer *observer, const struct et_job *job, int64_t waited)
{
	char details[80];
	snprintf(details, sizeof details, ",\"args\":{\"priority\":%d,\"waited_us\":%" PRId64 "}",
	         job->priority, waited / ET_NS_PER_US);
	const struct et_symbol *symbol = et_symbol_of(&observer->symbols, (et_any_fn *)job->run);
	record(observer, FIRST_WORKER_TRACK + job->thread_number, symbol->name, job->began_ns,
	       job->ended_ns, details);
}

void
et_timeline_poll(struct et_observer *observer, int64_t began, int64_t ended)
{
	record(observer, 0, "poll", began, ended, "");
}

__attribute__((destructor)) void
et_timeline_flush(void)
{
	et_mutex_lock(&mutex);
	unlock_and_warn(write_buffer());
}

/* The file stays open, so that a later base adds to it. */
void
et_timeline_leave(void)
{
	et_mutex_lock(&mutex);
	timeline.bases--;
	unlock_and_warn(write_buffer());
}

static void
forget_file(void)
{
	close_file();
	et_free(timeline.path);
	et_free(timeline.buffer);
	timeline = (struct timeline){ 0 };
}

void
et_timeline_shut_down(void)
{
	et_mutex_lock(&mutex);
	if (timeline.bases == 0)
		forget_file();
	et_mutex_unlock(&mutex);
}

static void
leave_parents_file(void)
{
	et_mutex_init(&mutex);
	if (timeline.state == OPEN) {
		close_file();
		timeline.state = REOPEN_AFTER_FORK;
	}
}

static void
prepare_for_forks(void)
{
	et_call_in_children(leave_parents_file);
}

/* Takes `path` over. */
static int
use_file(char *path, int64_t limit)
{
	bool is_current = timeline.path != NULL && strcmp(timeline.path, path) == 0 &&
	                  (timeline.bases > 0 || !has_lost_descriptor());
	if (is_current || timeline.bases > 0) {
		et_free(path);
		return is_current ? 0 : -EBUSY;
	}
	forget_file();
	timeline = (struct timeline){ .path = path,
		                      .limit = limit,
		                      .buffer = et_malloc(BUFFER + sizeof ending) };
	int err = timeline.buffer ? open_file() : -ENOMEM;
	if (err)
		forget_file();
	return err;
}

static int
join(const char *path, unsigned max_mib)
{
	static struct et_once once = ET_ONCE_INIT;
	et_once(&once, prepare_for_forks);
	/* A daemon changes its directory, and its children must still find the place. */
	char *full_path = et_path_absolute(path);
	if (full_path == NULL)
		return -ENOMEM;

	et_mutex_lock(&mutex);
	int err = use_file(full_path, (int64_t)(max_mib ? max_mib : ET_DEFAULT_TRACE_MIB) << 20);
	timeline.bases += err == 0;
	et_mutex_unlock(&mutex);
	return err;
}

/* Returns whether it was tracing before, or -ENOMEM. */
static int
set_tracing(struct event_base *base, bool on)
{
	et_base_lock(base);
	struct et_observer *observer = on ? et_observer_of(base) : base->observer;
	int was = observer ? observer->tracing : on ? -ENOMEM : false;
	if (observer != NULL) {
		observer->tracing = on;
		et_observer_update(base);
	}
	et_base_unlock(base);
	return was;
}

int
eventail_base_trace(struct event_base *base, const char *path, unsigned max_mib)
{
	if (set_tracing(base, false))
		et_timeline_leave();
	int err = path ? join(path, max_mib) : 0;
	if (path != NULL && err == 0 && (err = set_tracing(base, true)) != 0)
		et_timeline_leave();
	if (err < 0)
		errno = -err;
	return err < 0 ? -1 : 0;
}
