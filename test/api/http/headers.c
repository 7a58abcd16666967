#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "scene.h"
#include "support/interpose.h"

static struct evkeyvalq list = TAILQ_HEAD_INITIALIZER(list);

static void
clear_list(void)
{
	evhttp_clear_headers(&list);
}

TEST_FIXTURE(NULL, clear_list)

TEST(find_and_remove_take_the_first_match_in_any_case)
{
	evhttp_add_header(&list, "Key", "1");
	evhttp_add_header(&list, "Kez", "2");
	evhttp_add_header(&list, "KEY", "3");
	ck_assert_str_eq(evhttp_find_header(&list, "key"), "1");
	ck_assert_int_eq(evhttp_remove_header(&list, "kEy"), 0);
	ck_assert_str_eq(list_of(&list), "Kez=2;KEY=3;");
	ck_assert_int_eq(evhttp_remove_header(&list, "ke"), -1);
	ck_assert_ptr_null(evhttp_find_header(&list, ""));
}
END_TEST

TEST(line_breaks_are_refused_and_nothing_else)
{
	ck_assert_int_eq(evhttp_add_header(&list, "a\r", "1"), -1);
	ck_assert_int_eq(evhttp_add_header(&list, "a\nb", "1"), -1);
	ck_assert_int_eq(evhttp_add_header(&list, "a", "1\r\nb: 2"), -1);
	ck_assert_int_eq(evhttp_add_header(&list, "a b", "\x01"), 0);
	ck_assert_str_eq(list_of(&list), "a b=\x01;");
}
END_TEST

TEST(a_cleared_list_is_usable)
{
	evhttp_add_header(&list, "a", "1");
	evhttp_clear_headers(&list);
	evhttp_add_header(&list, "b", "2");
	ck_assert_str_eq(list_of(&list), "b=2;");
}
END_TEST

TEST(a_program_may_swap_and_link_its_own_blocks)
{
	evhttp_add_header(&list, "a", "1");
	free(TAILQ_FIRST(&list)->value);
	TAILQ_FIRST(&list)->value = strdup("swapped");
	struct evkeyval *own = malloc(sizeof *own);
	*own = (struct evkeyval){ .key = strdup("b"), .value = strdup("own") };
	TAILQ_INSERT_TAIL(&list, own, next);
	ck_assert_str_eq(evhttp_find_header(&list, "B"), "own");
	ck_assert_int_eq(evhttp_remove_header(&list, "b"), 0);
	ck_assert_str_eq(list_of(&list), "a=swapped;");
}
END_TEST

static void
meddle(struct evkeyval *header, uint64_t *seed)
{
	size_t choice = random_below(seed, 8);
	if (choice == 0) {
		header->value[0] = '\0';
	} else if (choice <= 2) {
		char **text = choice == 1 ? &header->key : &header->value;
		free(*text);
		*text = random_below(seed, 2) ? strdup("x") : NULL;
	}
}

/* Some strings are shortened, taken, or swapped for blocks of the program's, and then come back for
 * reuse: from a list that is cleared, or with a request. */
TEST_EACH(headers_of_changing_sizes_keep_their_text, 2)
{
	enum { HEADERS = 20, LONGEST = 300 };
	static char texts[HEADERS][2][LONGEST];
	uint64_t seed = 1;
	int differences = 0;
	for (int round = 0; round < 300; round++) {
		struct evhttp_request *req = evhttp_request_new(NULL, NULL);
		struct evkeyvalq *headers = _i ? req->output_headers : &list;
		for (int i = 0; i < HEADERS; i++) {
			for (int part = 0; part < 2; part++) {
				size_t len = random_below(&seed, 1 + random_below(&seed, LONGEST));
				memset(texts[i][part], 'a' + (round + i + part) % 26, len);
				texts[i][part][len] = '\0';
			}
			differences += evhttp_add_header(headers, texts[i][0], texts[i][1]) != 0;
		}
		struct evkeyval *header = TAILQ_FIRST(headers);
		for (int i = 0; i < HEADERS; i++, header = TAILQ_NEXT(header, next)) {
			differences += strcmp(header->key, texts[i][0]) != 0 ||
			               strcmp(header->value, texts[i][1]) != 0;
			meddle(header, &seed);
		}
		evhttp_request_free(req);
		evhttp_clear_headers(&list);
	}
	ck_assert_int_eq(differences, 0);
}
END_TEST

LINUX_ONLY(sizes_of_blocks, "glibc's allocator")
#ifdef __GLIBC__
static int size_questions;

INTERPOSE(size_t, malloc_usable_size, void *ptr)
{
	size_questions++;
	return LIBC(malloc_usable_size)(ptr);
}

/* A program may replace malloc and not this call, whose answers are then nonsense. */
TEST(the_allocator_is_not_asked_how_large_a_block_is)
{
	size_questions = 0;
	for (int round = 0; round < 4; round++) {
		struct evhttp_request *req = evhttp_request_new(NULL, NULL);
		evhttp_add_header(req->output_headers, "Cookie", "short");
		req->uri = strdup("/");
		evhttp_request_free(req);
	}
	ck_assert_int_eq(size_questions, 0);
}
END_TEST
#endif
