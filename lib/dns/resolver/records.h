/* The records of an answer, as eventail_dns_query gives them. */
#ifndef ET_DNS_RESOLVER_RECORDS_H
#define ET_DNS_RESOLVER_RECORDS_H

#include <eventail.h>

#include "wire/dns_answer.h"

/* One et_malloc block that begins with `answer->count` records, or NULL if there are none or no
 * memory. Their raw data is still the answer's. */
struct eventail_dns_record *et_dns_unpack_records(const struct et_dns_answer *answer);

#endif
