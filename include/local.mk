nodist_event2_HEADERS = %D%/event2/event-config.h
BUILT_SOURCES += %D%/event2/event-config.h
CLEANFILES += %D%/event2/event-config.h

# Programs see configure's findings under the prefix EVENT__. As with libevent, one that includes
# this before any system header also gets the C library's extensions.
%D%/event2/event-config.h: config.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		echo '/* How this copy of Eventail was configured. Made from config.h. */'; \
		echo '#ifndef EVENT2_EVENT_CONFIG_H_INCLUDED_'; \
		echo '#define EVENT2_EVENT_CONFIG_H_INCLUDED_'; \
		printf '%s\n' '#ifndef _GNU_SOURCE' '#define _GNU_SOURCE 1' '#endif'; \
		$(SED) -n -e '/ PACKAGE_VERSION /d' -e 's/^#define \([A-Z]\)/#define EVENT__\1/p' config.h; \
		echo '#define EVENT__PACKAGE EVENT__PACKAGE_TARNAME'; \
		echo '#define EVENT__PACKAGE_VERSION EVENT__VERSION'; \
		echo '#endif'; \
	} >$@

include_HEADERS += %D%/event.h %D%/evutil.h
event2_HEADERS += %D%/event2/event.h %D%/event2/event_compat.h %D%/event2/event_struct.h
event2_HEADERS += %D%/event2/keyvalq_struct.h %D%/event2/thread.h %D%/event2/util.h
event2_HEADERS += %D%/event2/visibility.h
event2_HEADERS += %D%/event2/bufferevent.h
event2_HEADERS += %D%/event2/bufferevent_compat.h
event2_HEADERS += %D%/event2/bufferevent_struct.h
event2_HEADERS += %D%/event2/listener.h
event2_HEADERS += %D%/event2/buffer.h %D%/event2/buffer_compat.h
event2_HEADERS += %D%/event2/dns.h %D%/event2/dns_compat.h %D%/event2/dns_struct.h
include_HEADERS += %D%/evdns.h
include_HEADERS += %D%/evhttp.h
event2_HEADERS += %D%/event2/http.h %D%/event2/http_compat.h %D%/event2/http_struct.h
event2_HEADERS += %D%/event2/watch.h
include_HEADERS += %D%/eventail.h
event2_HEADERS += %D%/event2/tag.h %D%/event2/tag_compat.h
event2_HEADERS += %D%/event2/rpc.h %D%/event2/rpc_compat.h %D%/event2/rpc_struct.h
include_HEADERS += %D%/evrpc.h
if LIBEV
libevincludedir = $(includedir)/libev
include_HEADERS += %D%/ev.h %D%/ev++.h
libevinclude_HEADERS = %D%/libev/event.h
endif
event2_HEADERS += %D%/event2/ws.h
event2_HEADERS += %D%/event2/bufferevent_ssl.h
