noinst_LTLIBRARIES += %D%/libstream.la
%C%_libstream_la_SOURCES = %D%/bucket.c %D%/bucket.h %D%/bufferevent.c %D%/connect.c \
	%D%/descriptor.c %D%/descriptor.h %D%/filter.c %D%/group.c %D%/group.h %D%/layer.c \
	%D%/layer.h %D%/lifetime.c %D%/listener.c %D%/listener.h %D%/meter.c %D%/notify.c %D%/pair.c \
	%D%/resolver.h %D%/socket.c %D%/stream.c %D%/stream.h
%C%_libstream_la_SOURCES += %D%/batch.c %D%/batch.h %D%/pace.c %D%/pace.h
%C%_libstream_la_SOURCES += %D%/tls.c %D%/tls.h %D%/tls_records.c %D%/tls_state.c \
	%D%/tls_state.h %D%/tls_wire.c %D%/tls_wire.h
%C%_libstream_la_SOURCES += %D%/tls_steps.c
%C%_libstream_la_SOURCES += %D%/close.c %D%/close.h
%C%_libstream_la_SOURCES += %D%/lock.c %D%/lock.h
