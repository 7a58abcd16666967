lib_http_libhttp_la_SOURCES += \
	%D%/escape.c \
	%D%/query.c \
	%D%/uri.c
