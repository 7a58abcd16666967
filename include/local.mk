nodist_event2_HEADERS = %D%/event2/event-config.h
BUILT_SOURCES += %D%/event2/event-config.h
DISTCLEANFILES = %D%/event2/event-config.h
EXTRA_DIST += %D%/event-config.sh

# configure writes it along with config.h, so that no target can be built against the system's copy.
%D%/event2/event-config.h:
	$(SHELL) ./config.status config.h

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
