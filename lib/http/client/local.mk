lib_http_libhttp_la_SOURCES += \
	%D%/client.c \
	%D%/connection.h \
	%D%/dial.c \
	%D%/dial.h
