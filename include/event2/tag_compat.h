/** @file
 * Two evtag calls under the names that libevent 1.4 gave them. */
#ifndef EVENT2_TAG_COMPAT_H_INCLUDED_
#define EVENT2_TAG_COMPAT_H_INCLUDED_

/** Now evtag_encode_int. */
#define encode_int(out, number) evtag_encode_int((out), (number))
/** Now evtag_encode_int64. */
#define encode_int64(out, number) evtag_encode_int64((out), (number))

#endif
