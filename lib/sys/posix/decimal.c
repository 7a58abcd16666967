#include "sys/decimal.h"

#include <locale.h>
#include <stdlib.h>
#ifdef HAVE_XLOCALE_H
#include <xlocale.h>
#endif

double
et_parse_fraction(const char *text)
{
	char *end;
	double number = strtod(text, &end);
	locale_t plain;
	if (*end != '\0' && (plain = newlocale(LC_ALL_MASK, "C", (locale_t)0)) != (locale_t)0) {
		number = strtod_l(text, &end, plain);
		freelocale(plain);
	}
	return *end == '\0' ? number : 0;
}
