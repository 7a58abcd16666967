#include "bytes.h"

#include <stdio.h>
#include <stdlib.h>

struct evbuffer *wire;

void
wire_set_up(void)
{
	wire = evbuffer_new();
}

void
wire_tear_down(void)
{
	evbuffer_free(wire);
}

void
wire_holds(const char *hex)
{
	evbuffer_drain(wire, evbuffer_get_length(wire));
	for (char *end; *hex != '\0'; hex = end) {
		unsigned char byte = strtoul(hex, &end, 16);
		evbuffer_add(wire, &byte, 1);
	}
}

const char *
wire_text(void)
{
	static char text[1024];
	size_t len = 0;
	text[1] = '\0';
	for (unsigned char byte; len + 4 < sizeof text && evbuffer_remove(wire, &byte, 1) == 1;)
		len += snprintf(text + len, sizeof text - len, " %02x", byte);
	return text + 1;
}
