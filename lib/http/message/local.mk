lib_http_libhttp_la_SOURCES += \
	%D%/headers.c \
	%D%/headers.h \
	%D%/limits.c \
	%D%/limits.h \
	%D%/names.c \
	%D%/names.h \
	%D%/private_calls.c \
	%D%/reader.c \
	%D%/reader.h \
	%D%/request.c \
	%D%/request.h \
	%D%/writer.c \
	%D%/writer.h
