#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>
#include <event2/dns_struct.h>
#include <event2/event.h>
#include <event2/event_struct.h>
#include <event2/http.h>
#include <event2/http_struct.h>
#include <event2/keyvalq_struct.h>
#include <event2/rpc_struct.h>
#include <event2/thread.h>

#include "pins.h"

#if defined(__x86_64__) && defined(__LP64__)

/* clang-format off */
static const struct pin pins[] = {
	SIZE(evkeyval, 32), AT(evkeyval, key, 16), AT(evkeyval, value, 24),
	SIZE(evkeyvalq, 16), AT(evkeyvalq, tqh_last, 8),
	SIZE(event_callback, 40), AT(event_callback, evcb_flags, 16),
	AT(event_callback, evcb_pri, 18), AT(event_callback, evcb_closure, 19),
	AT(event_callback, evcb_cb_union, 24), AT(event_callback, evcb_arg, 32),
	SIZE(event, 128), AT(event, ev_timeout_pos, 40), AT(event, ev_fd, 56),
	AT(event, ev_base, 64), AT(event, ev_, 72), AT(event, ev_events, 104),
	AT(event, ev_res, 106), AT(event, ev_timeout, 112),
	SIZE(evbuffer_ptr, 24), AT(evbuffer_ptr, internal_, 8),
	SIZE(evbuffer_cb_info, 24), AT(evbuffer_cb_info, n_added, 8),
	AT(evbuffer_cb_info, n_deleted, 16),
	SIZE(event_watermark, 16), AT(event_watermark, high, 8),
	SIZE(bufferevent, 392), AT(bufferevent, be_ops, 8), AT(bufferevent, ev_read, 16),
	AT(bufferevent, ev_write, 144), AT(bufferevent, input, 272), AT(bufferevent, output, 280),
	AT(bufferevent, wm_read, 288), AT(bufferevent, wm_write, 304), AT(bufferevent, readcb, 320),
	AT(bufferevent, writecb, 328), AT(bufferevent, errorcb, 336), AT(bufferevent, cbarg, 344),
	AT(bufferevent, timeout_read, 352), AT(bufferevent, timeout_write, 368),
	AT(bufferevent, enabled, 384),
	SIZE(evdns_server_request, 16), AT(evdns_server_request, nquestions, 4),
	AT(evdns_server_request, questions, 8),
	SIZE(evdns_server_question, 12), AT(evdns_server_question, class, 4),
	AT(evdns_server_question, name, 8),
	SIZE(evhttp_request, 216), AT(evhttp_request, evcon, 16), AT(evhttp_request, flags, 24),
	AT(evhttp_request, input_headers, 32), AT(evhttp_request, output_headers, 40),
	AT(evhttp_request, remote_host, 48), AT(evhttp_request, remote_port, 56),
	AT(evhttp_request, host_cache, 64), AT(evhttp_request, kind, 72),
	AT(evhttp_request, type, 76), AT(evhttp_request, headers_size, 80),
	AT(evhttp_request, body_size, 88), AT(evhttp_request, uri, 96),
	AT(evhttp_request, uri_elems, 104), AT(evhttp_request, major, 112),
	AT(evhttp_request, minor, 113), AT(evhttp_request, response_code, 116),
	AT(evhttp_request, response_code_line, 120), AT(evhttp_request, input_buffer, 128),
	AT(evhttp_request, ntoread, 136), AT(evhttp_request, output_buffer, 152),
	AT(evhttp_request, cb, 160), AT(evhttp_request, cb_arg, 168),
	AT(evhttp_request, chunk_cb, 176), AT(evhttp_request, header_cb, 184),
	AT(evhttp_request, error_cb, 192), AT(evhttp_request, on_complete_cb, 200),
	AT(evhttp_request, on_complete_cb_arg, 208),
	SIZE(evrpc_status, 16), AT(evrpc_status, http_req, 8),
	SIZE(evrpc, 120), AT(evrpc, uri, 16), AT(evrpc, request_new, 24),
	AT(evrpc, request_new_arg, 32), AT(evrpc, request_free, 40),
	AT(evrpc, request_unmarshal, 48), AT(evrpc, reply_new, 56), AT(evrpc, reply_new_arg, 64),
	AT(evrpc, reply_free, 72), AT(evrpc, reply_complete, 80), AT(evrpc, reply_marshal, 88),
	AT(evrpc, cb, 96), AT(evrpc, cb_arg, 104), AT(evrpc, base, 112),
#ifndef EVENT__DISABLE_THREAD_SUPPORT
	SIZE(evthread_lock_callbacks, 40), AT(evthread_lock_callbacks, supported_locktypes, 4),
	AT(evthread_lock_callbacks, alloc, 8), AT(evthread_lock_callbacks, free, 16),
	AT(evthread_lock_callbacks, lock, 24), AT(evthread_lock_callbacks, unlock, 32),
	SIZE(evthread_condition_callbacks, 40),
	AT(evthread_condition_callbacks, alloc_condition, 8),
	AT(evthread_condition_callbacks, free_condition, 16),
	AT(evthread_condition_callbacks, signal_condition, 24),
	AT(evthread_condition_callbacks, wait_condition, 32),
#endif
};
/* clang-format on */

TEST(public_structs_keep_libevents_layout)
{
	check_pins(pins, COUNT(pins));
}

#endif
