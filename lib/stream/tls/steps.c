/* The steps that a TLS stream takes when its carrier is ready.
 *
 * Each step updates the progress, settles what to wait for, and only then calls the program, which
 * may free the stream or give it another descriptor. */
#include <errno.h>
#include <sys/socket.h>
#ifdef SO_MEMINFO
#include <linux/sock_diag.h>
#endif

#include "buffer/pack.h"
#include "stream/close.h"
#include "stream/layer/layer.h"
#include "stream/socket/descriptor.h"
#include "stream/tls/state.h"

enum {
	BATCH = 7 * ET_TLS_RECORD, /* Encrypted for one write. With overhead it is under 128 KiB. */
	MOST_BATCHES = 4,          /* On a descriptor in one turn. */
	MOST_REPLIES = 1 << 20,    /* For a peer that provokes them and does not read. */
};

static void
end_step(struct et_tls *tls)
{
	if (et_unlikely(tls->interrupted))
		et_tls_rebound(&tls->stream);
	et_close_prompt(&tls->stream);
}

/* The descriptor */

/* False if nothing came of it. */
static bool
read_ciphertext(struct et_tls *tls, size_t size)
{
	if (tls->progress.carrier_end != 0 || !et_tls_may_go_on(tls))
		return true;
	ssize_t count = et_descriptor_read(&tls->stream, tls->session.wire->in, size);
	tls->progress.may_fetch = count == (ssize_t)size;
	if (count == 0)
		et_tls_note_carrier_end(tls, BEV_EVENT_EOF | BEV_EVENT_READING, 0);
	else if (count < 0 && count != -EAGAIN)
		et_tls_note_carrier_end(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, (int)-count);
	return count != -EAGAIN;
}

void
et_tls_fetch(struct et_stream *stream, size_t wanted)
{
	struct et_tls *tls = et_tls_of(stream);
	if (!tls->session.wire->reads_ahead)
		read_ciphertext(tls, wanted);
	else if (tls->progress.may_fetch)
		read_ciphertext(tls, ET_TLS_RECORD);
}

/* Reads about what this turn will decrypt; the engine fetches the rest of its last record. So
 * little is left over when the program stops reading. False if the engine has nothing to look at.
 */
static bool
fill(struct et_tls *tls)
{
	const struct et_tls_wire *wire = tls->session.wire;
	if (!wire->reads_ahead || wire->plugs == 0)
		return true;
	size_t wanted = ET_MIN(et_tls_read_budget(tls), et_stream_input_room(&tls->stream));
	size_t held = et_buffer_length(wire->in);
	tls->progress.may_fetch = true;
	if (tls->progress.unread && wanted <= held + ET_TLS_RECORD)
		return true;
	size_t size = wanted > held + ET_TLS_RECORD ? wanted - held : ET_TLS_RECORD;
	return read_ciphertext(tls, size) || tls->progress.unread;
}

/* About how much the socket would take now. What it refuses would be held twice over, as plaintext
 * and as ciphertext, for as long as the peer cares to stall. */
static size_t
room_in_socket(const struct et_stream *stream)
{
#ifdef SO_MEMINFO
	uint32_t info[SK_MEMINFO_VARS];
	socklen_t len = sizeof info;
	if (getsockopt(et_descriptor_fd(stream), SOL_SOCKET, SO_MEMINFO, info, &len) == 0) {
		size_t size = info[SK_MEMINFO_SNDBUF];
		size_t used = ET_MAX(info[SK_MEMINFO_WMEM_QUEUED], info[SK_MEMINFO_WMEM_ALLOC]);
		return size - ET_MIN(used, size);
	}
#endif
	return SIZE_MAX;
}

/* The end of a batch would otherwise keep all the batch's memory. */
static void
compact_unsent(struct et_tls *tls)
{
	struct evbuffer *unsent = &tls->session.wire->own_out, packed;
	et_buffer_init(&packed, NULL, NULL);
	et_buffer_pack(unsent, &packed, et_buffer_length(unsent));
	evbuffer_prepend_buffer(unsent, &packed);
	et_buffer_release(&packed);
}

/* The failure is left in write_err, for whoever has a use for the bytes to report. But a peer that
 * is still there would wait for ever for the rest of a handshake, so that ends the reading too. */
static void
give_up_sending(struct et_tls *tls, int err)
{
	bool has_left = err == EPIPE || err == ECONNRESET;
	if (!has_left && tls->progress.sealed == 0 && tls->progress.ending == 0)
		et_tls_stop_reading(
			tls, et_tls_event_for_loss(tls, BEV_EVENT_ERROR | BEV_EVENT_WRITING, err),
			err);
	et_tls_stop_writing(tls, err);
}

static void
flush(struct et_tls *tls)
{
	if (et_tls_unsent(tls) == 0 || !et_tls_may_go_on(tls))
		return;
	ssize_t count = tls->progress.write_err != 0
	                        ? -tls->progress.write_err
	                        : et_descriptor_write(&tls->stream, &tls->session.wire->own_out);
	if (count <= 0 && count != -EAGAIN)
		give_up_sending(tls, (int)-count);
}

/* Handshakes */

static void
shake_hands(struct et_tls *tls)
{
	struct et_tls_progress *progress = &tls->progress;
	bool must_restart = progress->must_restart;
	progress->wants_room = progress->must_restart = false;
	progress->disabled = 0;
	et_tls_begin(tls);
	enum et_tls_result result = ET_TLS_FAILED;
	if (!must_restart || tls->engine->restart(tls->session.handle, tls->role))
		result = tls->engine->handshake(&tls->session);
	progress->wants_input = result == ET_TLS_WANT_READ;
	et_tls_conclude(tls, result, ET_READ);
	flush(tls);
	if (!et_tls_may_go_on(tls))
		return;

	/* A peer that has left may miss the last flight: its data is still worth reading. */
	int err = progress->write_err;
	if (err != 0 && progress->ending == 0 && result != ET_TLS_DONE)
		et_tls_stop_reading(
			tls, et_tls_event_for_loss(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, err),
			err);
	if (progress->ending != 0) {
		et_tls_report_ending(tls);
		return;
	}
	bool connected = result == ET_TLS_DONE && et_tls_unsent(tls) == 0;
	progress->in_first_handshake = !connected;
	if (connected && progress->carrier_end != 0) {
		et_tls_note_carrier_end(tls, progress->carrier_end, progress->carrier_err);
		progress->unread = true;
	}
	et_tls_settle(tls);
	if (connected)
		et_notify_event(&tls->stream, BEV_EVENT_CONNECTED, 0, false);
}

/* Goes on with a later handshake. True if there is none, or none that can start yet. */
static bool
catch_up(struct et_tls *tls)
{
	struct et_tls_progress *progress = &tls->progress;
	if (progress->half_sent || !(progress->stalled || progress->renegotiating ||
	                             tls->engine->may_need_resuming(tls->session.handle))) {
		progress->stalled = false;
		return true;
	}
	bool was_unread = progress->unread;
	et_tls_begin(tls);
	enum et_tls_result result = tls->engine->resume(&tls->session);
	progress->stalled = result != ET_TLS_DONE;
	progress->wants_input = result == ET_TLS_WANT_READ;
	et_tls_conclude(tls, result, ET_READ);
	progress->unread |= was_unread && result == ET_TLS_DONE;
	if (result == ET_TLS_DONE && progress->renegotiating) {
		progress->renegotiating = false;
		et_notify_event(&tls->stream, BEV_EVENT_CONNECTED, 0, true);
	}
	return result == ET_TLS_DONE && et_tls_may_go_on(tls);
}

/* Reading */

static void
limit_replies(struct et_tls *tls)
{
	struct et_tls_progress *progress = &tls->progress;
	size_t replies = (size_t)progress->replies + tls->session.wire->written;
	size_t waiting = evbuffer_get_length(tls->session.wire->out);
	progress->replies = ET_MIN(replies, waiting);
	if (progress->replies > MOST_REPLIES)
		et_tls_break_off(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, ENOBUFS);
}

/* An ending that comes with data waits for the next step: the program may stop reading first. */
static void
receive(struct et_tls *tls, bool may_deliver)
{
	struct et_tls_progress *progress = &tls->progress;
	size_t records = 0;
	tls->session.wire->written = 0;
	if (may_deliver) {
		et_tls_begin(tls);
		et_tls_conclude(tls, et_tls_open_records(tls, &records), ET_READ);
	}
	if (progress->stalled && et_tls_may_go_on(tls))
		catch_up(tls);
	if (!et_tls_may_go_on(tls))
		return;
	if (et_unlikely(tls->session.wire->written > 0)) {
		flush(tls);
		limit_replies(tls);
	}
	progress->unread |= progress->carrier_end != 0 && !progress->wants_input;

	if (records == 0 && progress->ending != 0) {
		et_tls_report_ending(tls);
		return;
	}
	if (records > 0)
		et_stream_received(&tls->stream);
	et_tls_settle(tls);
}

void
et_tls_pull(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (et_unlikely(stream->bev.wm_read.high != 0) && stream->below == NULL)
		et_stream_check_mark(stream); /* The program may have filled the input itself. */
	bool may_deliver = et_stream_is_open(stream, ET_READ);

	if (et_unlikely(tls->busy))
		tls->progress.unread = true;
	else if (et_unlikely(tls->progress.ending != 0))
		et_tls_report_ending(tls);
	else if (!(may_deliver || tls->progress.wants_input) || !fill(tls))
		return;
	else if (et_unlikely(tls->progress.in_first_handshake))
		shake_hands(tls);
	else
		receive(tls, may_deliver);
	tls->progress.may_fetch = false;
	end_step(tls);
}

/* Writing */

/* Takes what has been sent off the output. The rest must stay as it is until it has been. */
static bool
confirm(struct et_tls *tls)
{
	struct evbuffer *output = &tls->stream.output;
	size_t sent = tls->progress.sealed, unsent = et_tls_unsent(tls);
	if (et_unlikely(unsent >
	                0)) /* Each record but the last is full, and no shorter for being sealed. */
		sent = (sent - ET_MIN(unsent, sent)) / ET_TLS_RECORD * ET_TLS_RECORD;
	if (sent == 0 || !et_tls_may_go_on(tls))
		return false;
	tls->progress.sealed -= sent;
	et_buffer_set(output, ET_BUFFER_FRONT_FROZEN,
	              tls->progress.sealed > 0 || tls->progress.retry_len > 0);
	tls->busy = true;
	et_buffer_written(output, ET_MIN(sent, et_buffer_length(output)));
	tls->busy = false;
	return true;
}

static size_t
batch_size(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	if (et_buffer_length(&stream->output) == 0 || !et_stream_is_open(stream, ET_WRITE) ||
	    !et_tls_may_go_on(tls) || et_tls_unsent(tls) > 0 || tls->progress.write_err != 0 ||
	    tls->progress.in_first_handshake)
		return 0;
	size_t room = BATCH;
	if (stream->below != NULL) {
		et_stream_enter(stream->below);
		room = et_layer_output_room(stream);
		et_stream_leave(stream->below);
	} else if (et_buffer_length(&stream->output) > ET_TLS_RECORD &&
	           tls->session.wire->plugs > 0) {
		room = ET_MAX(room_in_socket(stream) / ET_TLS_RECORD, 1) * ET_TLS_RECORD;
	}
	return et_stream_allowance(stream, ET_WRITE, ET_MIN(room, BATCH));
}

/* True if some of the output was sent. */
static bool
send_output(struct et_tls *tls)
{
	flush(tls);
	bool any = confirm(tls);
	for (int batches = 0; batches < MOST_BATCHES; batches += tls->stream.below == NULL) {
		size_t size = batch_size(tls);
		if (size == 0)
			break;
		enum et_tls_result result = ET_TLS_WANT_READ;
		if (catch_up(tls)) {
			et_tls_begin(tls);
			result = et_tls_seal_records(tls, size);
			tls->progress.stalled = tls->progress.wants_input =
				result == ET_TLS_WANT_READ;
			et_tls_conclude(tls, result, ET_WRITE);
		}
		flush(tls);
		any |= confirm(tls);
		if (et_unlikely(et_tls_unsent(tls) > 0))
			compact_unsent(tls);
		if (result != ET_TLS_DONE)
			break;
	}
	return any;
}

/* A peer that has left may have said why, and most programs free the stream at the first error. So
 * there is one more read first. An end that it finds is left for later. A library whose own write
 * has failed must not be called again, so that has ended the reading already. */
static ET_COLD void
fail_writing(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	struct et_tls_progress *progress = &tls->progress;
	bool had_ended = progress->ending != 0;
	size_t records = 0;
	if (!had_ended && stream->below == NULL && et_stream_is_open(stream, ET_READ) &&
	    fill(tls)) {
		et_tls_begin(tls);
		et_tls_conclude(tls, et_tls_open_records(tls, &records), ET_READ);
	}
	progress->may_fetch = false;
	if (records > 0 && et_tls_may_go_on(tls))
		et_stream_received(stream);
	if (progress->write_err != 0 && et_tls_may_go_on(tls))
		et_tls_report_write_failure(tls, had_ended);
}

static void
transmit(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	struct et_tls_progress *progress = &tls->progress;
	bool was_stalled = progress->stalled;
	/* An early write is no sign of room: acting on it would go round in circles. */
	if (et_unlikely(progress->wants_room) && !et_descriptor_write_is_unpolled(stream)) {
		progress->wants_room = false;
		progress->unread = true;
		if (progress->stalled)
			catch_up(tls);
	}
	bool any = send_output(tls);
	if (et_unlikely(progress->renegotiating) && !progress->stalled && et_tls_may_go_on(tls))
		catch_up(tls);
	if (!et_tls_may_go_on(tls))
		return;

	/* A filter gets here inside the program's write, and the write callback always waits. */
	bool was_held = et_notify_hold(stream);
	if (any)
		et_stream_sent(stream);
	if (progress->write_err != 0 && (was_stalled || et_buffer_length(&stream->output) > 0))
		fail_writing(tls);
	else
		et_tls_settle(tls);
	et_notify_unhold(stream, was_held);
}

void
et_tls_push(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (et_unlikely(tls->busy)) /* That step settles when it is done. */
		return;
	if (et_unlikely(et_tls_is_shaking_hands(tls)))
		shake_hands(tls);
	else
		transmit(tls);
	end_step(tls);
}

/* Ending */

void
et_tls_take_end_below(struct et_tls *tls, short what, int err)
{
	struct et_stream *stream = &tls->stream;
	struct et_tls_progress *progress = &tls->progress;
	et_tls_note_carrier_end(tls, what, err);
	et_stream_enter(stream->below);
	bool is_next = !progress->unread && et_buffer_length(tls->session.wire->in) == 0;
	et_stream_leave(stream->below);
	progress->unread = true;
	if (tls->busy)
		return;
	if (progress->in_first_handshake)
		shake_hands(tls);
	else if (is_next)
		receive(tls, true);
	else
		et_tls_settle(tls);
	end_step(tls);
}

static void
send_close_notify(struct et_tls *tls)
{
	if (catch_up(tls)) {
		et_tls_begin(tls);
		enum et_tls_result result =
			tls->engine->shutdown(&tls->session, tls->progress.owes_close_notify);
		tls->progress.owes_close_notify = tls->progress.wants_room =
			result == ET_TLS_WANT_WRITE;
		et_tls_conclude(tls, result, ET_WRITE);
	}
	flush(tls);
	if (et_tls_may_go_on(tls))
		et_tls_settle(tls);
	else
		end_step(tls);
}

static bool
is_sending(const struct et_tls *tls)
{
	const struct et_tls_progress *progress = &tls->progress;
	return progress->in_first_handshake || progress->stalled || progress->wants_room ||
	       et_tls_unsent(tls) > 0 || et_buffer_length(&tls->stream.output) > 0;
}

int
et_tls_finish(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (!tls->is_bound) {
		struct et_stream *bottom = et_stream_enter_bottom(&stream->bev);
		bool will_be = et_descriptor_is_connecting(bottom);
		et_stream_leave(bottom);
		return will_be ? -EAGAIN : -ENOTCONN;
	}
	if (tls->progress.write_err == 0 && !is_sending(tls))
		send_close_notify(tls);
	if (tls->progress.write_err != 0)
		return -tls->progress.write_err;
	if (is_sending(tls) || !et_tls_may_go_on(tls))
		return -EAGAIN;
	return stream->below != NULL ? ET_FINISHED : et_descriptor_finish(stream);
}
