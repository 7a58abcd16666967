/* libevent holds a copy of libevent_core, and many programs load both. The first one's copy then
 * serves the core calls, and the protocols, which only libevent has, must share its state. */
#include <event2/buffer.h>
#include <event2/dns.h>
#include <event2/event.h>
#include <event2/event_compat.h>
#include <event2/http.h>
#include <event2/http_compat.h>
#include <event2/tag.h>
#include <event2/thread.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

/* A function as a program's own calls would find it. */
#define BOUND(function) ((__typeof__(function) *)bound(#function))

/* Both libraries define et_hooks, as they are meant to. */
const char *__asan_default_options(void);

const char *
__asan_default_options(void)
{
	return "detect_odr_violation=1";
}

static void *
bound(const char *name)
{
	void *function = dlsym(RTLD_DEFAULT, name);
	ck_assert_msg(function != NULL, "%s", dlerror());
	return function;
}

static void
load_both(int order)
{
#ifdef __APPLE__
	skip_for_lack_of("ELF, so libevent holds no copy");
#endif
	static const char *const names[] = { "libevent-2.1.so.7", "libevent_core-2.1.so.7" };
	const char *build = getenv("top_builddir");
	for (int i = 0; i < 2; i++) {
		char path[4096];
		snprintf(path, sizeof path, "%s/.libs/%s", build ? build : ".",
		         names[(order + i) % 2]);
		ck_assert_msg(dlopen(path, RTLD_NOW | RTLD_GLOBAL) != NULL, "%s", dlerror());
	}
	Dl_info origin;
	ck_assert(dladdr(bound("event_init"), &origin));
	ck_assert_ptr_nonnull(strstr(origin.dli_fname, names[order]));
}

static int calls;

TEST_EACH(there_is_one_current_base, 2)
{
	load_both(_i);
	struct event_base *base = BOUND(event_init)();
	int before = BOUND(event_base_get_num_events)(base, EVENT_BASE_COUNT_ADDED);
	struct evhttp *http = BOUND(evhttp_start)("127.0.0.1", 0);
	ck_assert_int_gt(BOUND(event_base_get_num_events)(base, EVENT_BASE_COUNT_ADDED), before);
	BOUND(evhttp_free)(http);
	BOUND(event_base_free)(base);
}

static void
count_message(int severity, const char *text)
{
	calls++;
}

TEST_EACH(there_is_one_log, 2)
{
	load_both(_i);
	BOUND(event_set_log_callback)(count_message);
	struct evbuffer *buffer = BOUND(evbuffer_new)();
	BOUND(evtag_marshal_buffer)(buffer, 1, NULL);
	ck_assert_int_eq(calls, 1);
	BOUND(evbuffer_free)(buffer);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT

static void *
count_malloc(size_t size)
{
	calls++;
	return malloc(size);
}

TEST_EACH(there_is_one_allocator, 2)
{
	load_both(_i);
	BOUND(event_set_mem_functions)(count_malloc, realloc, free);
	free(BOUND(evhttp_htmlescape)(""));
	ck_assert_int_eq(calls, 1);
}

#endif

#ifndef EVENT__DISABLE_THREAD_SUPPORT

static void *
count_lock(unsigned type)
{
	calls++;
	return &calls;
}

static void
keep_lock(void *lock, unsigned type)
{
}

static int
pass_lock(unsigned mode, void *lock)
{
	return 0;
}

TEST_EACH(there_is_one_kind_of_lock, 2)
{
	load_both(_i);
	struct event_base *base = BOUND(event_base_new)();
	struct evthread_lock_callbacks locks = {
		EVTHREAD_LOCK_API_VERSION,
		EVTHREAD_LOCKTYPE_RECURSIVE,
		count_lock,
		keep_lock,
		pass_lock,
		pass_lock,
	};
	ck_assert_int_eq(BOUND(evthread_set_lock_callbacks)(&locks), 0);
	calls = 0;
	struct evdns_base *dns = BOUND(evdns_base_new)(base, 0);
	ck_assert_int_gt(calls, 0);
	BOUND(evdns_base_free)(dns, 0);
	BOUND(event_base_free)(base);
}

#endif
