lib_http_libhttp_la_SOURCES += \
	%D%/client.c \
	%D%/connect.c \
	%D%/connection.h \
	%D%/failure.c \
	%D%/options.c \
	%D%/options.h \
	%D%/queue.c \
	%D%/response.c \
	%D%/send.c \
	%D%/upgrade.h
