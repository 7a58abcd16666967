lib_stream_libstream_la_SOURCES += \
	%D%/filter.c \
	%D%/layer.c \
	%D%/layer.h \
	%D%/pair.c
