/** @file
 * The whole core API in one header, as libevent 1.4 offered it: events, buffers, bufferevents and
 * tags, with their structures and their older calls. New code uses those in event2/. */
#ifndef EVENT1_EVENT_H_INCLUDED_
#define EVENT1_EVENT_H_INCLUDED_

#include <evutil.h>
#ifdef _WIN32
#include <windows.h>
#endif

#include <event2/event.h>
#include <event2/event_compat.h>
#include <event2/event_struct.h>

#include <event2/buffer.h>
#include <event2/buffer_compat.h>

#include <event2/bufferevent.h>
#include <event2/bufferevent_compat.h>
#include <event2/bufferevent_struct.h>

#include <event2/tag.h>
#include <event2/tag_compat.h>

#endif
