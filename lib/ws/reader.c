#include "ws/reader.h"

#include "buffer/front.h"
#include "sys/alloc.h"

static struct et_ws_payload *
payload_of_frame(struct et_ws_reader *reader)
{
	return reader->frame.opcode >= ET_WS_CLOSE ? &reader->control : &reader->message;
}

static enum et_ws_code
begin_frame(struct et_ws_reader *reader, struct evbuffer *input)
{
	char bytes[ET_WS_LONGEST_HEAD];
	ev_ssize_t len = evbuffer_copyout(input, bytes, sizeof bytes);
	if (len < 0)
		return ET_WS_INTERNAL_ERROR;
	struct et_span rest = { bytes, len };
	enum et_parse parsed = et_ws_take_head(&rest, reader->sender, &reader->frame);
	if (parsed != ET_DONE)
		return parsed == ET_NEED_MORE ? ET_WS_NO_CODE : ET_WS_PROTOCOL_ERROR;
	evbuffer_drain(input, len - rest.len);

	struct et_ws_payload *payload = payload_of_frame(reader);
	bool begun = payload->opcode != ET_WS_CONTINUATION;
	if (begun != (reader->frame.opcode == ET_WS_CONTINUATION))
		return ET_WS_PROTOCOL_ERROR;
	if (payload == &reader->message &&
	    payload->len + reader->frame.length > reader->max_message)
		return ET_WS_TOO_BIG;
	if (!begun)
		payload->opcode = reader->frame.opcode;
	reader->in_frame = true;
	return ET_WS_NO_CODE;
}

/* Room follows the bytes that came, not the length that the peer claims. It grows by a fifth, so
 * that a message takes little more than its size however it is cut up. */
static bool
make_room(struct et_ws_payload *payload, const struct et_ws_head *frame, size_t more)
{
	size_t needed = payload->len + more;
	if (needed <= payload->room)
		return true;
	size_t most = frame->final ? payload->len + (size_t)frame->length : SIZE_MAX;
	size_t room = ET_MIN(needed + needed / 5, most);
	char *data = payload->data ? et_realloc(payload->data, room, 1) : et_malloc(room);
	if (data == NULL)
		return false;
	payload->data = data;
	payload->room = room;
	return true;
}

static enum et_ws_code
read_piece(struct et_ws_reader *reader, struct evbuffer *input)
{
	struct et_ws_payload *payload = payload_of_frame(reader);
	struct evbuffer_iovec front;
	if (et_buffer_front(input, 1, &front) != 0)
		return ET_WS_INTERNAL_ERROR;
	size_t len = ET_MIN(front.iov_len, (size_t)reader->frame.length);
	size_t arrived = ET_MIN(evbuffer_get_length(input), (size_t)reader->frame.length);
	if (!make_room(payload, &reader->frame, arrived))
		return ET_WS_INTERNAL_ERROR;

	char *clear = payload->data + payload->len;
	et_ws_unmask(reader->frame.mask, (struct et_span){ front.iov_base, len }, clear);
	evbuffer_drain(input, len);
	payload->len += len;
	reader->frame.length -= len;
	bool valid = payload->opcode != ET_WS_TEXT ||
	             et_utf8_check(&reader->text, (struct et_span){ clear, len });
	return valid ? ET_WS_NO_CODE : ET_WS_BAD_TEXT;
}

static enum et_ws_code
hand_over(struct et_ws_reader *reader, struct et_ws_payload *whole)
{
	struct et_ws_payload *payload = payload_of_frame(reader);
	if (payload->opcode == ET_WS_TEXT && reader->text.owed > 0)
		return ET_WS_BAD_TEXT;
	*whole = *payload;
	*payload = (struct et_ws_payload){ 0 };
	return ET_WS_NO_CODE;
}

/* Lends a message that is one frame in one extent, as most are. False leaves the input as it was,
 * for the general path, which also finds what is wrong with a head. */
static bool
lend_whole_frame(const struct et_ws_reader *reader, struct evbuffer *input,
                 struct et_ws_payload *whole)
{
	struct evbuffer_iovec front;
	if (!reader->may_lend || reader->in_frame || reader->message.opcode != ET_WS_CONTINUATION ||
	    et_buffer_front(input, 1, &front) != 0)
		return false;
	struct et_span rest = { front.iov_base, front.iov_len };
	struct et_ws_head head;
	if (et_ws_take_head(&rest, reader->sender, &head) != ET_DONE || !head.final ||
	    (head.opcode != ET_WS_TEXT && head.opcode != ET_WS_BINARY) || head.length > rest.len ||
	    head.length > reader->max_message)
		return false;

	size_t head_len = front.iov_len - rest.len;
	*whole = (struct et_ws_payload){ .data = (char *)front.iov_base + head_len,
		                         .len = (size_t)head.length,
		                         .lent = head_len + (size_t)head.length,
		                         .opcode = head.opcode };
	if (reader->sender == ET_WS_CLIENT)
		et_ws_unmask(head.mask, (struct et_span){ whole->data, whole->len }, whole->data);
	return true;
}

static bool
is_text(struct et_span bytes)
{
	struct et_utf8 text = { 0 };
	return et_utf8_check(&text, bytes) && text.owed == 0;
}

enum et_ws_code
et_ws_read(struct et_ws_reader *reader, struct evbuffer *input, struct et_ws_payload *whole)
{
	if (evbuffer_get_length(input) > 0 && lend_whole_frame(reader, input, whole))
		return whole->opcode != ET_WS_TEXT ||
		                       is_text((struct et_span){ whole->data, whole->len })
		               ? ET_WS_NO_CODE
		               : ET_WS_BAD_TEXT;
	while (evbuffer_get_length(input) > 0) {
		enum et_ws_code fault =
			reader->in_frame ? read_piece(reader, input) : begin_frame(reader, input);
		if (fault || !reader->in_frame)
			return fault;
		reader->in_frame = reader->frame.length > 0;
		if (!reader->in_frame && reader->frame.final)
			return hand_over(reader, whole);
	}
	return ET_WS_NO_CODE;
}

void
et_ws_reader_reuse(struct et_ws_reader *reader, const struct et_ws_payload *message)
{
	reader->message = (struct et_ws_payload){ .data = message->data, .room = message->room };
}

void
et_ws_reader_trim(struct et_ws_reader *reader)
{
	struct et_ws_payload *message = &reader->message;
	char *data = message->len > 0 ? et_realloc(message->data, message->len, 1) : NULL;
	if (message->len == 0)
		et_free(message->data);
	else if (data == NULL)
		return;
	message->data = data;
	message->room = message->len;
}

void
et_ws_reader_clear(struct et_ws_reader *reader)
{
	et_free(reader->message.data);
	et_free(reader->control.data);
	reader->message = reader->control = (struct et_ws_payload){ 0 };
	reader->in_frame = false;
}
