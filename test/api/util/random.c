#include <event2/util.h>

#include <string.h>
#include <sys/mman.h>

#include "support/test.h"

enum { KEY_SIZE = 32 };

static char *childs_key;

TEST(exactly_the_bytes_asked_for_are_filled)
{
	static const char zeros[KEY_SIZE];
	static char bytes[100000 + KEY_SIZE];
	ck_assert_int_eq(evutil_secure_rng_init(), 0);
	evutil_secure_rng_get_bytes(bytes, 0);
	ck_assert_mem_eq(bytes, zeros, KEY_SIZE);

	evutil_secure_rng_get_bytes(bytes, sizeof bytes - KEY_SIZE);
	ck_assert_ptr_null(memmem(bytes, sizeof bytes - KEY_SIZE, zeros, KEY_SIZE));
	ck_assert_mem_eq(bytes + sizeof bytes - KEY_SIZE, zeros, KEY_SIZE);
}

static void
draw_childs_key(void)
{
	evutil_secure_rng_get_bytes(childs_key, KEY_SIZE);
}

TEST(parent_and_child_draw_different_bytes)
{
	SKIP_ON_WINDOWS("fork");
	char key[KEY_SIZE];
	childs_key =
		mmap(NULL, KEY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	evutil_secure_rng_add_bytes("seed", 4);
	evutil_secure_rng_get_bytes(key, sizeof key);

	ck_assert_int_eq(status_of_child(draw_childs_key), 0);
	evutil_secure_rng_get_bytes(key, sizeof key);
	ck_assert_mem_ne(key, childs_key, KEY_SIZE);
}

TEST(the_source_cannot_be_replaced)
{
	ck_assert_int_eq(evutil_secure_rng_set_urandom_device_file((char[]){ "/dev/zero" }), -1);
}
