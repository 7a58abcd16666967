lib_stream_libstream_la_SOURCES += \
	%D%/relay.c \
	%D%/relay.h \
	%D%/splicer.c \
	%D%/splicer.h
