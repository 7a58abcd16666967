/* The search list, and a lookup's walk through the names that it yields. */
#ifndef ET_DNS_RESOLVER_SEARCH_H
#define ET_DNS_RESOLVER_SEARCH_H

#include "wire/dns_name.h"

/* A list never changes once it is in use, so walks and longer lists share it. NULL is empty. */
struct et_dns_domain {
	struct et_dns_domain *next; /* Holds a reference. */
	unsigned references;
	struct et_dns_name name;
};

/* Inserts a domain at `*link`, unless it is the root or no name at all. False if memory ran out. */
bool et_dns_domain_insert(struct et_dns_domain **link, struct et_span text);

void et_dns_domains_release(struct et_dns_domain *list);

/* All zeros is a walk with no names left. */
struct et_dns_search {
	struct et_dns_domain *list, *next;
	size_t stem_len; /* The bytes of the name that came from the program. */
	bool bare_is_left;
};

/* `name` holds `text`, and is changed to the first name to try. */
void et_dns_search_begin(struct et_dns_search *search, struct et_dns_domain *list, int ndots,
                         struct et_span text, struct et_dns_name *name);

/* Changes `name` to the next one to try. False if there is none. */
bool et_dns_search_next(struct et_dns_search *search, struct et_dns_name *name);

void et_dns_search_end(struct et_dns_search *search);

#endif
