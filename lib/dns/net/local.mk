lib_dns_libdns_la_SOURCES += \
	%D%/own_address.c \
	%D%/own_address.h \
	%D%/socket.c \
	%D%/socket.h \
	%D%/tcp.c \
	%D%/tcp.h \
	%D%/udp.c \
	%D%/udp.h
