# usage: sh event-config.sh CONFIG-H OUTPUT
# Programs see configure's findings under the prefix EVENT__. As with libevent, one that includes
# the header before any system header also gets the C library's extensions, and large files.
set -eu
mkdir -p "$(dirname "$2")"
cat >"$2.tmp" <<END
/* How this copy of Eventail was configured. Made from config.h. */
#ifndef EVENT2_EVENT_CONFIG_H_INCLUDED_
#define EVENT2_EVENT_CONFIG_H_INCLUDED_
#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif
$(sed -n -e '/ PACKAGE_VERSION /d' -e '/^#define _FILE_OFFSET_BITS /p' \
	-e 's/^#define \([A-Z]\)/#define EVENT__\1/p' "$1")
#define EVENT__PACKAGE EVENT__PACKAGE_TARNAME
#define EVENT__PACKAGE_VERSION EVENT__VERSION
#endif
END
# Everything includes it, so an unchanged one keeps its date.
if cmp -s "$2.tmp" "$2"; then rm "$2.tmp"; else mv "$2.tmp" "$2"; fi
