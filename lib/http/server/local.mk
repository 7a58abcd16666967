lib_http_libhttp_la_SOURCES += \
	%D%/budget.c \
	%D%/budget.h \
	%D%/close.c \
	%D%/connection.c \
	%D%/connection.h \
	%D%/disconnect.c \
	%D%/drain.c \
	%D%/error_page.c \
	%D%/exchange.c \
	%D%/idle.c \
	%D%/listen.c \
	%D%/pieces.c \
	%D%/pipeline.c \
	%D%/receive.c \
	%D%/reply.c \
	%D%/reply_head.c \
	%D%/route.c \
	%D%/server.c \
	%D%/server.h \
	%D%/slow.c \
	%D%/target.c \
	%D%/upgrade.c \
	%D%/upgrade.h \
	%D%/vhost.c
