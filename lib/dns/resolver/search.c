#include "dns/resolver/search.h"

#include <string.h>

#include "sys/alloc.h"

bool
et_dns_domain_insert(struct et_dns_domain **link, struct et_span text)
{
	struct et_dns_name name;
	while (text.len > 0 && text.data[0] == '.')
		text = (struct et_span){ text.data + 1, text.len - 1 };
	if (text.len == 0 || !et_dns_name_from_text(&name, text))
		return true;

	struct et_dns_domain *domain = et_malloc(sizeof *domain);
	if (domain == NULL)
		return false;
	*domain = (struct et_dns_domain){ .next = *link, .references = 1, .name = name };
	*link = domain;
	return true;
}

void
et_dns_domains_release(struct et_dns_domain *list)
{
	while (list != NULL && --list->references == 0) {
		struct et_dns_domain *next = list->next;
		et_free(list);
		list = next;
	}
}

void
et_dns_search_begin(struct et_dns_search *search, struct et_dns_domain *list, int ndots,
                    struct et_span text, struct et_dns_name *name)
{
	bool is_absolute = text.len == 0 || text.data[text.len - 1] == '.';
	if (list == NULL || is_absolute)
		return;

	int dots = 0;
	for (size_t i = 0; i < text.len; i++)
		dots += text.data[i] == '.';
	list->references++;
	*search = (struct et_dns_search){ list, list, name->len - 1, dots < ndots };
	if (search->bare_is_left)
		et_dns_search_next(search, name);
}

bool
et_dns_search_next(struct et_dns_search *search, struct et_dns_name *name)
{
	while (search->next != NULL) {
		const struct et_dns_name *domain = &search->next->name;
		search->next = search->next->next;
		if (search->stem_len + domain->len <= ET_DNS_MAX_NAME) {
			memcpy(name->bytes + search->stem_len, domain->bytes, domain->len);
			name->len = search->stem_len + domain->len;
			return true;
		}
	}
	if (!search->bare_is_left)
		return false;
	search->bare_is_left = false;
	name->bytes[search->stem_len] = 0;
	name->len = search->stem_len + 1;
	return true;
}

void
et_dns_search_end(struct et_dns_search *search)
{
	et_dns_domains_release(search->list);
	*search = (struct et_dns_search){ 0 };
}
