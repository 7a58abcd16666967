/* support/fake_time.h for Windows, where the calls are replaced in the DLLs' import tables. */
#include "support/fake_time.h"

#include <stdbool.h>

#include "support/windows/imports.h"

void (*before_each_poll)(void);

static bool faking;
static int64_t elapsed_us, start_us, wall_start_us;

static int64_t
ticks_per_us(void)
{
	LARGE_INTEGER hz;
	QueryPerformanceFrequency(&hz);
	return hz.QuadPart / 1000000;
}

static BOOL WINAPI
fake_counter(LARGE_INTEGER *now)
{
	if (!faking)
		return QueryPerformanceCounter(now);
	now->QuadPart = (start_us + elapsed_us) * ticks_per_us();
	return TRUE;
}

static void WINAPI
fake_date(FILETIME *now)
{
	int64_t ticks = (wall_start_us + elapsed_us) * 10;
	if (faking)
		*now = (FILETIME){ (DWORD)ticks, (DWORD)(ticks >> 32) };
	else
		GetSystemTimePreciseAsFileTime(now);
}

static int64_t
monotonic_us(void)
{
	LARGE_INTEGER now;
	fake_counter(&now);
	return now.QuadPart / ticks_per_us();
}

static int64_t
wall_us(void)
{
	FILETIME now;
	fake_date(&now);
	return ((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) / 10;
}

int
posix_clock_gettime(clockid_t clock, struct timespec *now)
{
	int64_t us =
		clock == CLOCK_REALTIME ? wall_us() - INT64_C(11644473600000000) : monotonic_us();
	*now = (struct timespec){ us / 1000000, (long)(us % 1000000 * 1000) };
	return 0;
}

void
fake_time_start(void)
{
	start_us = (monotonic_us() / 1000000 + 1) * 1000000;
	wall_start_us = (wall_us() / 1000000 + 1) * 1000000;
	elapsed_us = 0;
	faking = true;
}

void
fake_time_stop(void)
{
	faking = false;
}

void
fake_time_advance_us(int64_t us)
{
	elapsed_us += us;
}

void
fake_time_step_wall_clock_us(int64_t us)
{
	wall_start_us += us;
}

int64_t
fake_time_elapsed_us(void)
{
	return elapsed_us;
}

static void
announce_poll(void)
{
	if (before_each_poll != NULL)
		before_each_poll();
}

static int WINAPI
fake_select(int unused, fd_set *in, fd_set *out, fd_set *failed, struct timeval *timeout)
{
	announce_poll();
	if (!faking || timeout == NULL)
		return select(0, in, out, failed, timeout);
	int ready = select(0, in, out, failed, &(struct timeval){ 0 });
	if (ready == 0)
		elapsed_us += timeout->tv_sec * INT64_C(1000000) + timeout->tv_usec;
	return ready;
}

static void WINAPI
fake_sleep(DWORD ms)
{
	announce_poll();
	if (faking && ms != INFINITE)
		elapsed_us += ms * INT64_C(1000);
	else
		Sleep(ms);
}

/* In each poll the backend empties its port twice: of old completions, and then with a wait. */
static _Thread_local enum { BETWEEN_POLLS, DRAINING, WAITING } phase;

void
fake_time_abandon_poll(void)
{
	phase = BETWEEN_POLLS;
}

static BOOL WINAPI
fake_completions(HANDLE port, OVERLAPPED_ENTRY *entries, ULONG room, ULONG *taken, DWORD ms,
                 BOOL alertable)
{
	if (phase == BETWEEN_POLLS && ms == 0) {
		announce_poll();
		phase = DRAINING;
	}
	bool skips = faking && ms != INFINITE;
	BOOL any =
		GetQueuedCompletionStatusEx(port, entries, room, taken, skips ? 0 : ms, alertable);
	if (!any && skips)
		elapsed_us += ms * INT64_C(1000);
	if (!any || *taken < room)
		phase = phase == DRAINING ? WAITING : BETWEEN_POLLS;
	return any;
}

__attribute__((constructor)) static void
replace_clocks_and_waits(void)
{
	replace_import("QueryPerformanceCounter", fake_counter);
	replace_import("GetSystemTimePreciseAsFileTime", fake_date);
	replace_import("select", fake_select);
	replace_import("Sleep", fake_sleep);
	replace_import("GetQueuedCompletionStatusEx", fake_completions);
}
