#include "support/faults.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __ELF__
#include <link.h>
#endif

#include "support/interpose.h"
#include "support/test.h"

enum { MAX_SEGMENTS = 32, DESCRIPTORS_WATCHED = 256 };

#ifndef _WIN32
__attribute__((used)) static const char *const replacements[] = { &faulty_io, &faulty_setup,
	                                                          &faulty_polls };
#endif

static struct {
	uintptr_t start, size;
} library_code[MAX_SEGMENTS];
static int segments;

/* A play gives the call of this number the fault at this place in its list. */
static atomic_long calls, chosen_call;
static atomic_int chosen_place;

static _Atomic(const char *) failed_call;
static atomic_int given_fault;
static atomic_bool more_in_list;

#ifdef __ELF__
static int
note_library(struct dl_phdr_info *object, size_t size, void *found_ours)
{
	const char *name = file_name_of(object->dlpi_name);
	if (strncmp(name, "libev", 5) == 0)
		*(bool *)found_ours = true;
	else if (strncmp(name, "libssl", 6) != 0 && strncmp(name, "libcrypto", 9) != 0)
		return 0;
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
			ck_assert_int_lt(segments, MAX_SEGMENTS);
			library_code[segments].start = object->dlpi_addr + segment->p_vaddr;
			library_code[segments++].size = segment->p_memsz;
		}
	}
	return 0;
}
#endif

static bool
is_library_code(const void *code)
{
	for (int i = 0; i < segments; i++)
		if ((uintptr_t)code - library_code[i].start < library_code[i].size)
			return true;
	return false;
}

static void
announce(const char *call, int fault)
{
	char text[160];
	snprintf(text, sizeof text, "call %ld, %s, gave: %s", chosen_call, call,
	         fault == SHORT_COUNT ? "a short count" : strerror(fault));
	explain_failure(text);
	if (getenv("TEST_FAULT") != NULL)
		fprintf(stderr, "%s\n", text);
}

static int
fault_if_chosen(const char *call, const int *faults)
{
	if (faults[0] == 0 || ++calls != chosen_call)
		return 0;

	/* Timing may have put a call with a shorter list at this number since the last play. */
	int place = 0;
	while (place < chosen_place && faults[place + 1] != 0)
		place++;
	more_in_list = faults[place + 1] != 0;
	given_fault = faults[place];
	failed_call = call;
	announce(call, faults[place]);
	if (faults[place] != SHORT_COUNT)
		errno = faults[place];
	return faults[place];
}

bool
system_call_was_failed(void)
{
	return failed_call != NULL;
}

const char *
failed_system_call(void)
{
	const char *call = failed_call;
	return call ? call : "";
}

int
failed_system_call_error(void)
{
	return given_fault == SHORT_COUNT ? 0 : given_fault;
}

static int
count_descriptors(void)
{
#ifdef _WIN32
	return count_handles();
#else
	struct pollfd fds[DESCRIPTORS_WATCHED];
	for (int fd = 0; fd < COUNT(fds); fd++)
		fds[fd] = (struct pollfd){ .fd = fd };
	while (ppoll(fds, COUNT(fds), &(struct timespec){ 0 }, NULL) < 0)
		ck_assert_int_eq(errno, EINTR);
	int open = 0;
	for (int fd = 0; fd < COUNT(fds); fd++)
		open += !(fds[fd].revents & POLLNVAL);
	return open;
#endif
}

static void
choose(long call, int place)
{
	calls = 0;
	chosen_call = call;
	chosen_place = place;
	failed_call = NULL;
	given_fault = 0;
	more_in_list = false;
	explain_failure(NULL);
}

static void
play(bool (*scene)(void))
{
	faults_armed = true;
	bool finished = scene();
	faults_armed = false;
	if (finished)
		return;
	if (!system_call_was_failed())
		ck_abort_msg("the scene fails even when undisturbed");
	if (given_fault == EINTR || given_fault == EAGAIN || given_fault == SHORT_COUNT)
		ck_abort_msg("the scene gave up after a passing fault in %s", failed_call);
}

static long
no_blocks(void)
{
	return 0;
}

void
fail_each_system_call_counting(bool (*scene)(void), long (*count_blocks)(void))
{
	bool linked_dynamically = false;
	segments = 0;
#ifdef __ELF__
	dl_iterate_phdr(note_library, &linked_dynamically);
#elif defined(_WIN32)
	linked_dynamically = true;
	replace_faulty_calls();
#endif
	count_blocks = count_blocks ? count_blocks : no_blocks;
	is_in_library = is_library_code;
	pick_fault = fault_if_chosen;
	signal(SIGPIPE, SIG_IGN);

	choose(0, 0);
	play(scene);
	if (!linked_dynamically) {
		fprintf(stderr, "skipped: %s needs shared libraries\n", tcase_name());
		return;
	}
	ck_assert_msg(calls > 0, "the scene makes no system call that can fail");
	long blocks = count_blocks();
	int descriptors = count_descriptors();

	const char *only = getenv("TEST_FAULT");
	long call = only ? atol(only) : 1;
	do {
		int place = 0;
		do {
			choose(call, place++);
			play(scene);
			long lost = count_blocks() - blocks;
			ck_assert_msg(lost == 0, "%ld blocks leak", lost);
			lost = count_descriptors() - descriptors;
			ck_assert_msg(lost == 0, "%ld descriptors leak", lost);
		} while (more_in_list);
		call++;
	} while (system_call_was_failed() && only == NULL);
	choose(0, 0);
}

static const char *refused_call;

static bool
is_any_code(const void *code)
{
	return true;
}

static int
fault_if_refused(const char *call, const int *faults)
{
	if (strcmp(call, refused_call) != 0)
		return 0;
	failed_call = call;
	return errno = given_fault;
}

void
refuse_system_call(const char *call, int error)
{
	SKIP_ON_WINDOWS(call);
	choose(0, 0);
	refused_call = call;
	given_fault = error;
	is_in_library = is_any_code;
	pick_fault = fault_if_refused;
	faults_armed = call != NULL;
}
