#include "example.h"

struct record *
new_example(void)
{
	struct record *record = record_new();
	struct node *node;
	struct point *point;
	EVTAG_ASSIGN(record, id, 7);
	EVTAG_ASSIGN(record, name, "hi");
	EVTAG_ASSIGN(record, serial, 0x100000000);
	EVTAG_ASSIGN_WITH_LEN(record, blob, (const ev_uint8_t *)"\0\xff", 2);
	EVTAG_ASSIGN(record, digest, (const ev_uint8_t *)"abcd");
	EVTAG_GET(record, tree, &node);
	EVTAG_ASSIGN(node, value, 1);
	EVTAG_GET(node, next, &node);
	EVTAG_ASSIGN(node, value, 2);
	EVTAG_GET(record, place, &point);
	EVTAG_ASSIGN(point, x, 3);
	EVTAG_ARRAY_ADD_VALUE(record, scores, 4);
	EVTAG_ARRAY_ADD_VALUE(record, scores, 5);
	EVTAG_ARRAY_ADD_VALUE(record, stamps, 6);
	EVTAG_ARRAY_ADD_VALUE(record, labels, "x");
	EVTAG_ARRAY_ADD_VALUE(record, labels, "");
	node = EVTAG_ARRAY_ADD(record, nodes);
	EVTAG_ASSIGN(node, value, 8);
	return record;
}
