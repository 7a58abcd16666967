/* URI references (RFC 3986) and their percent escapes. */
#ifndef ET_WIRE_URI_H
#define ET_WIRE_URI_H

#include <stdbool.h>

#include "wire/span.h"

/* In the order that they are written. */
enum et_uri_part {
	ET_URI_SCHEME,
	ET_URI_USERINFO,
	ET_URI_HOST,
	ET_URI_SOCKET,
	ET_URI_PATH,
	ET_URI_QUERY,
	ET_URI_FRAGMENT,
	ET_URI_PARTS,
};

enum et_uri_leniency {
	ET_URI_ANY_BYTES = 0x01, /* Path, query and fragment may hold all but their terminators. */
	ET_URI_ALLOW_SOCKET = 0x08, /* "unix:SOCKET:" may stand for host and port. */
};

struct et_uri {
	struct et_span
		parts[ET_URI_PARTS]; /* An absent one has no data. The path is never absent. */
	int port;                    /* -1 if absent. */
};

/* Splits all of `text`, with nothing decoded. On failure `uri` holds nothing of use. */
bool et_uri_split(struct et_span text, unsigned leniency, struct et_uri *uri);

bool et_uri_part_is_valid(enum et_uri_part part, struct et_span text, unsigned leniency);

/* How many bytes et_uri_encode writes. It is at most three times text.len. */
size_t et_uri_encoded_size(struct et_span text, bool space_as_plus);

/* Escapes all but the unreserved bytes. */
void et_uri_encode(struct et_span text, bool space_as_plus, char *out);

/* Returns how many bytes it wrote. `out` has room for text.len, and may be text.data itself.
 * Malformed escapes stay as they are. */
size_t et_uri_decode(struct et_span text, bool plus_as_space, char *out);

#endif
