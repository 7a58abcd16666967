lib_dns_libdns_la_SOURCES += \
	%D%/port.c \
	%D%/reply.c \
	%D%/request.c \
	%D%/server.h \
	%D%/tcp.c \
	%D%/udp.c
