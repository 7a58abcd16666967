/* Following changes to a resolver's files. */
#ifndef ET_DNS_RESOLVER_WATCH_H
#define ET_DNS_RESOLVER_WATCH_H

#include <eventail.h>

#include "dns/deadline.h"

void et_dns_on_file_check(struct et_dns_deadline *check);

#endif
