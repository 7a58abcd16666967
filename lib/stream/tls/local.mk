lib_stream_libstream_la_SOURCES += \
	%D%/engine.h \
	%D%/records.c \
	%D%/state.c \
	%D%/state.h \
	%D%/steps.c \
	%D%/transport.c \
	%D%/wire.c \
	%D%/wire.h
