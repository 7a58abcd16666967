lib_stream_libstream_la_SOURCES += \
	%D%/bucket.c \
	%D%/bucket.h \
	%D%/group.c \
	%D%/group.h \
	%D%/limit.c
