lib_http_libhttp_la_SOURCES += \
	%D%/disconnect.c \
	%D%/error_page.c \
	%D%/incoming.c \
	%D%/lingering_close.c \
	%D%/listen.c \
	%D%/reply.c \
	%D%/route.c \
	%D%/server.c \
	%D%/server.h \
	%D%/target.c \
	%D%/upgrade.c \
	%D%/upgrade.h \
	%D%/vhost.c
