/*
 * Sends each message to a WebSocket server, prints as many replies, and closes:
 *
 *	cc websocket_client.c $(pkg-config --cflags --libs libevent_openssl openssl)
 *	./a.out [-c CA-FILE] [-a ADDRESS] [-p SUBPROTOCOLS] URL MESSAGE...
 *
 * For a wss URL, -c trusts that file in place of the system's authorities. -a connects to that
 * address, and the certificate must still be for the URL's host.
 */
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/ws.h>
#include <eventail.h>

#include <openssl/ssl.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int replies_owed;

static void
opened(struct evws_connection *ws, const char *subprotocol, const struct evkeyvalq *headers,
       void *arg)
{
	if (subprotocol != NULL)
		printf("subprotocol: %s\n", subprotocol);
}

static void
print(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *arg)
{
	fwrite(data, 1, len, stdout);
	putchar('\n');
	if (--replies_owed == 0)
		evws_close(ws, WS_CR_NORMAL);
}

/* It also runs if the session never opened. */
static void
closed(struct evws_connection *ws, void *arg)
{
	const char *reason;
	int code = eventail_ws_get_close(ws, &reason);
	if (code != 0)
		warnx("%d %s", code, reason);
}

static void
take_option(struct eventail_ws_options *options, int letter)
{
	if (letter == 'a') {
		options->address = optarg;
	} else if (letter == 'p') {
		options->subprotocols = optarg;
	} else {
		SSL_CTX_free(options->tls_context);
		options->tls_context = SSL_CTX_new(TLS_client_method());
		if (options->tls_context == NULL ||
		    !SSL_CTX_load_verify_locations(options->tls_context, optarg, NULL))
			errx(EXIT_FAILURE, "cannot load the trusted certificates");
	}
}

int
main(int argc, char **argv)
{
	struct eventail_ws_options options = {
		.on_open = opened,
		.on_message = print,
		.on_close = closed,
		.new_tls = eventail_openssl_client_new,
	};
	int letter;
	while ((letter = getopt(argc, argv, "a:c:p:")) != -1 && letter != '?')
		take_option(&options, letter);
	if (letter == '?' || (replies_owed = argc - optind - 1) < 1)
		errx(EXIT_FAILURE, "usage: websocket_client [-c CA-FILE] [-a ADDRESS] [-p "
		                   "SUBPROTOCOLS] URL MESSAGE...");

	struct event_base *base = event_base_new();
	struct evws_connection *ws =
		base ? eventail_ws_connect(base, argv[optind], &options) : NULL;
	if (ws == NULL)
		err(EXIT_FAILURE, "%s", argv[optind]);
	eventail_ws_set_keepalive(ws, &(struct timeval){ 20, 0 }, NULL);
	for (int i = optind + 1; i < argc; i++)
		evws_send_text(ws, argv[i]); /* These wait for the handshake. */
	event_base_dispatch(base);

	event_base_free(base);
	SSL_CTX_free(options.tls_context);
	return replies_owed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
