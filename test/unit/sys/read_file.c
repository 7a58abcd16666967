#include "sys/read_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "support/sockets.h"
#include "support/test.h"
#include "sys/alloc.h"

static const int sizes[] = { 0, 1, 4095, 4096, 4097, 100000 };
static char *text;
static size_t len;

/* A nameless file of `size` bytes, the last of which is '7'. */
static const char *
file_of(int size)
{
	FILE *file = tmpfile();
	if (size > 0)
		fprintf(file, "%*d", size, 7);
	return path_to_reopen(file);
}

TEST_EACH(a_file_at_the_limit_is_read_whole_and_terminated, COUNT(sizes))
{
	ck_assert_int_eq(et_read_file(file_of(sizes[_i]), sizes[_i], &text, &len), ET_FILE_OK);
	ck_assert_uint_eq(len, sizes[_i]);
	ck_assert_uint_eq(strlen(text), len);
	ck_assert(len == 0 || text[len - 1] == '7');
	et_free(text);
}

TEST(a_file_past_the_limit_is_refused_even_if_it_never_ends)
{
	ck_assert_int_eq(et_read_file(file_of(11), 10, &text, &len), ET_FILE_TOO_LARGE);
	ck_assert_int_eq(et_read_file("/dev/zero", 100000, &text, &len), ET_FILE_TOO_LARGE);
	ck_assert_ptr_null(text);
}

TEST(failures_to_open_and_to_read_are_told_apart)
{
	ck_assert_int_eq(et_read_file("/", 10, &text, &len), ET_FILE_CANNOT_READ);
	enum et_file_result result = et_read_file("/dev/null/file", 10, &text, &len);
	int err = errno;
	ck_assert_int_eq(result, ET_FILE_CANNOT_OPEN);
	ck_assert_int_eq(err, ENOTDIR);
}

static void *
refuse_to_grow(void *block, size_t size)
{
	return block ? NULL : malloc(size);
}

TEST(a_refused_allocation_is_reported)
{
	et_hooks.memory.realloc = refuse_to_grow;
	ck_assert_int_eq(et_read_file(file_of(100000), SIZE_MAX, &text, &len), ET_FILE_NO_MEMORY);
	ck_assert_ptr_null(text);
}
