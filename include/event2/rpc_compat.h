/** @file
 * libevent 1.4's macros for message fields, which pass on any number of arguments. */
#ifndef EVENT2_RPC_COMPAT_H_INCLUDED_
#define EVENT2_RPC_COMPAT_H_INCLUDED_

#if defined(__GNUC__) && !defined(__STRICT_ANSI__)
#undef EVTAG_ASSIGN
#undef EVTAG_GET

/** Sets a field; an array's index or the length of bytes may go with the value. */
#define EVTAG_ASSIGN(message, field, ...) ((message)->base->field##_assign((message), __VA_ARGS__))
/** Gets a field in the same manner. */
#define EVTAG_GET(message, field, ...) ((message)->base->field##_get((message), __VA_ARGS__))
/** Now EVTAG_ARRAY_ADD, or with a value EVTAG_ARRAY_ADD_VALUE. */
#define EVTAG_ADD(message, field, ...) ((message)->base->field##_add((message), ##__VA_ARGS__))
#endif

/** Now EVTAG_ARRAY_LEN. */
#define EVTAG_LEN(message, field) ((message)->field##_length)

#endif
