noinst_LTLIBRARIES += %D%/libbuffer.la
%C%_libbuffer_la_SOURCES =
%C%_libbuffer_la_SOURCES += %D%/add.c
%C%_libbuffer_la_SOURCES += %D%/buffer.c %D%/buffer.h
%C%_libbuffer_la_SOURCES += %D%/callbacks.c
%C%_libbuffer_la_SOURCES += %D%/chain.c %D%/chain.h
%C%_libbuffer_la_SOURCES += %D%/change.h
%C%_libbuffer_la_SOURCES += %D%/cursor.h
%C%_libbuffer_la_SOURCES += %D%/format.c %D%/format.h
%C%_libbuffer_la_SOURCES += %D%/front.h
%C%_libbuffer_la_SOURCES += %D%/lines.c
%C%_libbuffer_la_SOURCES += %D%/move.c
%C%_libbuffer_la_SOURCES += %D%/pack.c %D%/pack.h
%C%_libbuffer_la_SOURCES += %D%/pullup.c
%C%_libbuffer_la_SOURCES += %D%/queue.c %D%/queue.h
%C%_libbuffer_la_SOURCES += %D%/read.c
%C%_libbuffer_la_SOURCES += %D%/reference.c
%C%_libbuffer_la_SOURCES += %D%/reserve.c
%C%_libbuffer_la_SOURCES += %D%/search.c
%C%_libbuffer_la_SOURCES += %D%/segment.c %D%/segment.h
%C%_libbuffer_la_SOURCES += %D%/take.c
%C%_libbuffer_la_SOURCES += %D%/window.c %D%/window.h
%C%_libbuffer_la_SOURCES += %D%/write.c \
	%D%/write.h \
	%D%/write_file.c
