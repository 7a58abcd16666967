/* The data of a record, for the types whose layout we know. */
#ifndef ET_WIRE_DNS_FIELDS_H
#define ET_WIRE_DNS_FIELDS_H

#include "wire/dns_message.h"

/* The names and the numbers, each in the order in which the record has them. */
struct et_dns_fields {
	struct et_dns_name names[2];
	uint32_t numbers[5];
	unsigned string_count; /* For TXT. The strings are left in the data, each after its length.
	                        */
};

/* `record` was read from `in`. False if its data does not have exactly the layout of its type. Any
 * data passes for a type that is not known. */
bool et_dns_read_fields(const struct et_dns_reader *in, const struct et_dns_record *record,
                        struct et_dns_fields *fields);

#endif
