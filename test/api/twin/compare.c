#include "stream.h"
#include "support/test.h"

TEST(sockets_read_at_the_same_pace)
{
	compare_streams(open_socket,
	                BULK_INPUT | BUSY_BYSTANDER | MARKS | SWITCHES | HALF_CLOSES | DEFERRED |
	                        CROWDS,
	                300);
}
END_TEST

TEST(sockets_write_in_the_same_order)
{
	compare_streams(open_socket,
	                OUTPUT | BUSY_BYSTANDER | PRIORITIES | HALF_CLOSES | FREES | LOOP_FLAGS,
	                300);
}
END_TEST

TEST(sockets_look_the_same)
{
	compare_streams(open_socket, EVERY_FEATURE, 1000);
}
END_TEST

TEST(pairs_look_the_same)
{
	compare_streams(open_pair, EVERY_FEATURE, 500);
}
END_TEST

TEST(filters_look_the_same)
{
	compare_streams(open_filter, EVERY_FEATURE, 700);
}
END_TEST
