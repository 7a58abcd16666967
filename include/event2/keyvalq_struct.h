/** @file
 * Lists of names with values, used for HTTP headers and query parameters.
 *
 * The links are laid out for the TAILQ macros of <sys/queue.h>, but do not need that header. */
#ifndef EVENT2_KEYVALQ_STRUCT_H_INCLUDED_
#define EVENT2_KEYVALQ_STRUCT_H_INCLUDED_

#ifdef __cplusplus
extern "C" {
#endif

/** One entry. It and its two strings are separate blocks from the library's allocator. */
struct evkeyval {
	struct {
		struct evkeyval *tqe_next;  /**< The one after it, or NULL. */
		struct evkeyval **tqe_prev; /**< The pointer that leads to it. */
	} next;      /**< Its place in the list; `next.tqe_next` is NULL in the last entry. */
	char *key;   /**< The name. */
	char *value; /**< The text that goes with it. */
};

/** The entries, in the order they were added. Set one up with TAILQ_INIT. */
struct evkeyvalq {
	struct evkeyval *tqh_first; /**< NULL if there are none. */
	struct evkeyval **tqh_last; /**< The link that a new entry would fill. */
};

#ifdef __cplusplus
}
#endif

#endif
