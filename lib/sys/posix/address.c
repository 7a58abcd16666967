#include "sys/address.h"

bool
et_parse_strict_ipv6(const char *text, void *address)
{
	return inet_pton(AF_INET6, text, address) == 1;
}
