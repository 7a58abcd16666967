/* The code that event_rpcgen.py generates. */
#include <event2/rpc_compat.h>
#include <event2/tag.h>

#include "bytes.h"
#include "example.h"
#include "support/test.h"

static struct record *record;

static void
set_up(void)
{
	wire_set_up();
	record = record_new();
}

static void
tear_down(void)
{
	record_free(record);
	wire_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

TEST(fields_are_written_in_the_order_declared)
{
	struct record *example = new_example();
	record_marshal(wire, example);
	ck_assert_str_eq(wire_text(), EXAMPLE_ON_THE_WIRE);
	ck_assert_int_eq(RECORD_LABELS, 0x166);
	record_free(example);
}

TEST(every_field_is_read_back)
{
	wire_holds(EXAMPLE_ON_THE_WIRE);
	ck_assert_int_eq(record_unmarshal(record, wire), 0);
	ev_uint64_t serial;
	ev_uint32_t len, score;
	ev_uint8_t *blob;
	char *label;
	ck_assert(EVTAG_GET(record, serial, &serial) == 0 && serial == 0x100000000);
	ck_assert(EVTAG_GET_WITH_LEN(record, blob, &blob, &len) == 0 && len == 2 && blob[1] == 255);
	ck_assert(EVTAG_ARRAY_GET(record, scores, 1, &score) == 0 && score == 5);
	ck_assert(EVTAG_ARRAY_GET(record, labels, 0, &label) == 0 && label[0] == 'x');
	record_marshal(wire, record);
	ck_assert_str_eq(wire_text(), EXAMPLE_ON_THE_WIRE);
}

TEST(fields_are_read_in_any_order_and_may_be_absent)
{
	wire_holds("08 01 01 02 00 08 01 02 01 01 07");
	ck_assert_int_eq(record_unmarshal(record, wire), 0);
	ev_uint64_t serial;
	ck_assert(!EVTAG_HAS(record, serial) && EVTAG_GET(record, serial, &serial) == -1);
	record_marshal(wire, record);
	ck_assert_str_eq(wire_text(), "01 01 07 02 00 08 01 01 08 01 02");
}

static const char *const bad_records[] = {
	"01 01 07",                      /* No name. */
	"01 01 07 02 00 01 01 07",       /* Two ids. */
	"01 01 07 02 00 7f 00",          /* An unknown tag. */
	"01 01 07 02 00 05 01 61",       /* A short digest. */
	"01 01 07 02 00 06 00",          /* A tree with no value. */
	"01 01 07 02 00 0b 00",          /* The same in an array. */
	"01 01 07 02 00 07 00",          /* The same from another file. */
	"01 01 07 02 00 06 02 01 01 01", /* A field that runs past its struct. */
	"01 01 07 02 05 68",             /* Half a name. */
};

TEST_EACH(bad_message_is_refused, COUNT(bad_records))
{
	wire_holds(bad_records[_i]);
	ck_assert_int_eq(record_unmarshal(record, wire), -1);
}

TEST(cleared_message_is_like_a_new_one)
{
	for (int i = 0; i < 2; i++) {
		wire_holds(EXAMPLE_ON_THE_WIRE);
		ck_assert_int_eq(record_unmarshal(record, wire), 0);
		record_clear(record);
		ck_assert(record_complete(record) == -1 && EVTAG_ARRAY_LEN(record, labels) == 0);
	}
}

TEST(assigning_a_struct_copies_it_deeply)
{
	struct record *example = new_example();
	ck_assert_int_eq(EVTAG_ASSIGN(record, tree, example->tree_data), 0);
	ck_assert_int_eq(EVTAG_ASSIGN(record, place, example->place_data), 0);
	record_free(example);
	ck_assert_int_eq(record->place_data->x_data, 3);
	ck_assert_int_eq(EVTAG_ASSIGN(record, tree, record->tree_data->next_data), 0);
	node_marshal(wire, record->tree_data);
	ck_assert_str_eq(wire_text(), "01 01 02");
}

TEST(arrays_grow_and_check_their_bounds)
{
	for (int i = 0; i < 100; i++)
		EVTAG_ARRAY_ADD_VALUE(record, labels, "old");
	char *label;
	ck_assert_int_eq(EVTAG_LEN(record, labels), 100);
	ck_assert_int_eq(record_labels_assign(record, 99, "new"), 0);
	ck_assert_int_eq(record_labels_assign(record, 100, "new"), -1);
	ck_assert_int_eq(record_labels_get(record, -1, &label), -1);
	ck_assert_int_eq(record_labels_get(record, 99, &label), 0);
	ck_assert_str_eq(label, "new");
}

TEST(tagged_message_that_is_refused_is_skipped)
{
	struct nothing *nothing = nothing_new();
	wire_holds("05 03 01 01 01");
	evtag_marshal_nothing(wire, 5, nothing);
	ck_assert_int_eq(evtag_unmarshal_nothing(wire, 5, nothing), -1);
	ck_assert_int_eq(evtag_unmarshal_nothing(wire, 5, nothing), 0);
	nothing_free(nothing);
}

TEST_EACH(nesting_stops_at_a_thousand_levels, 2)
{
	struct evbuffer *inner = evbuffer_new();
	for (int level = 1; level < 1000 + _i; level++) {
		evtag_marshal_int(wire, NODE_VALUE, level);
		evbuffer_add_buffer(inner, wire);
		evtag_marshal_buffer(wire, NODE_NEXT, inner);
	}
	evtag_marshal_int(wire, NODE_VALUE, 0);
	struct node *node = node_new();
	ck_assert_int_eq(node_unmarshal(node, wire), _i == 0 ? 0 : -1);
	node_free(node);
	evbuffer_free(inner);
}

TEST_EACH(nesting_is_counted_through_the_structs_of_another_file, 2)
{
	struct evbuffer *inner = evbuffer_new();
	evtag_marshal_int(wire, NODE_VALUE, 0);
	for (int level = 1; level < 1000 + _i; level++) {
		evtag_marshal_int(inner, POINT_X, level);
		evtag_marshal_buffer(inner, POINT_BACK, wire);
		evtag_marshal_int(wire, NODE_VALUE, level);
		evtag_marshal_buffer(wire, NODE_AWAY, inner);
	}
	struct node *node = node_new();
	ck_assert_int_eq(node_unmarshal(node, wire), _i == 0 ? 0 : -1);
	node_free(node);
	evbuffer_free(inner);
}
