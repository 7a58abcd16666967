/* The lists of BSD's sys/queue.h, which Windows lacks. The public structures fix their layout: each
 * item points to the next item, and back to whichever pointer leads to it. */
#ifndef ET_SYS_WINDOWS_QUEUE_H
#define ET_SYS_WINDOWS_QUEUE_H

#include <stddef.h>

/* clang-format off */
#define LIST_HEAD(name, type) struct name { struct type *lh_first; }
#define LIST_ENTRY(type) struct { struct type *le_next, **le_prev; }
#define TAILQ_HEAD(name, type) struct name { struct type *tqh_first, **tqh_last; }
#define TAILQ_HEAD_INITIALIZER(head) { NULL, &(head).tqh_first }
#define TAILQ_ENTRY(type) struct { struct type *tqe_next, **tqe_prev; }

#define LIST_INIT(head) ((void)((head)->lh_first = NULL))
#define LIST_FIRST(head) ((head)->lh_first)
#define LIST_EMPTY(head) (LIST_FIRST(head) == NULL)
#define LIST_NEXT(item, link) ((item)->link.le_next)
#define LIST_FOREACH(item, head, link) \
	for ((item) = LIST_FIRST(head); (item) != NULL; (item) = LIST_NEXT(item, link))

/* `place` is the address of the pointer that is to lead to the item. */
#define ET_LIST_INSERT(place, item, link) do { \
	__auto_type place_ = (place); \
	(item)->link.le_next = *place_; \
	(item)->link.le_prev = place_; \
	if (*place_ != NULL) \
		(*place_)->link.le_prev = &(item)->link.le_next; \
	*place_ = (item); \
} while (0)
#define LIST_INSERT_HEAD(head, item, link) ET_LIST_INSERT(&LIST_FIRST(head), item, link)
#define LIST_INSERT_AFTER(before, item, link) ET_LIST_INSERT(&LIST_NEXT(before, link), item, link)
#define LIST_REMOVE(item, link) do { \
	__auto_type links_ = (item)->link; \
	*links_.le_prev = links_.le_next; \
	if (links_.le_next != NULL) \
		links_.le_next->link.le_prev = links_.le_prev; \
} while (0)

#define TAILQ_INIT(head) ((void)((head)->tqh_first = NULL, (head)->tqh_last = &(head)->tqh_first))
#define TAILQ_FIRST(head) ((head)->tqh_first)
#define TAILQ_EMPTY(head) (TAILQ_FIRST(head) == NULL)
#define TAILQ_NEXT(item, link) ((item)->link.tqe_next)
#define TAILQ_FOREACH(item, head, link) \
	for ((item) = TAILQ_FIRST(head); (item) != NULL; (item) = TAILQ_NEXT(item, link))

/* A head and a link look alike, so two steps back and one on give the owner of a link. */
#define ET_TAILQ_OWNER(place, name) (*((struct name *)(place))->tqh_last)
#define TAILQ_LAST(head, name) ET_TAILQ_OWNER((head)->tqh_last, name)
#define TAILQ_PREV(item, name, link) ET_TAILQ_OWNER((item)->link.tqe_prev, name)

/* The back pointer of `next`, or the head's if that is the end. */
#define ET_TAILQ_BACK(head, next, link) \
	(*((next) != NULL ? &(next)->link.tqe_prev : &(head)->tqh_last))
#define ET_TAILQ_INSERT(head, place, item, link) do { \
	__auto_type place_ = (place); \
	(item)->link.tqe_next = *place_; \
	(item)->link.tqe_prev = place_; \
	ET_TAILQ_BACK(head, *place_, link) = &(item)->link.tqe_next; \
	*place_ = (item); \
} while (0)
#define TAILQ_INSERT_HEAD(head, item, link) ET_TAILQ_INSERT(head, &TAILQ_FIRST(head), item, link)
#define TAILQ_INSERT_TAIL(head, item, link) ET_TAILQ_INSERT(head, (head)->tqh_last, item, link)
#define TAILQ_INSERT_AFTER(head, before, item, link) \
	ET_TAILQ_INSERT(head, &TAILQ_NEXT(before, link), item, link)
#define TAILQ_REMOVE(head, item, link) do { \
	__auto_type links_ = (item)->link; \
	ET_TAILQ_BACK(head, links_.tqe_next, link) = links_.tqe_prev; \
	*links_.tqe_prev = links_.tqe_next; \
} while (0)
#define TAILQ_CONCAT(head, rest, link) do { \
	if (TAILQ_EMPTY(rest)) \
		break; \
	TAILQ_FIRST(rest)->link.tqe_prev = (head)->tqh_last; \
	*(head)->tqh_last = TAILQ_FIRST(rest); \
	(head)->tqh_last = (rest)->tqh_last; \
	TAILQ_INIT(rest); \
} while (0)
#define TAILQ_INSERT_BEFORE(after, item, link) do { \
	(item)->link.tqe_next = (after); \
	(item)->link.tqe_prev = (after)->link.tqe_prev; \
	*(item)->link.tqe_prev = (item); \
	(item)->link.tqe_next->link.tqe_prev = &(item)->link.tqe_next; \
} while (0)

#define SLIST_HEAD(name, type) struct name { struct type *slh_first; }
#define SLIST_ENTRY(type) struct { struct type *sle_next; }
#define SLIST_INIT(head) ((void)((head)->slh_first = NULL))
#define SLIST_FIRST(head) ((head)->slh_first)
#define SLIST_EMPTY(head) (SLIST_FIRST(head) == NULL)
#define SLIST_NEXT(item, link) ((item)->link.sle_next)
#define SLIST_FOREACH(item, head, link) \
	for ((item) = SLIST_FIRST(head); (item) != NULL; (item) = SLIST_NEXT(item, link))
#define SLIST_INSERT_HEAD(head, item, link) \
	((void)(SLIST_NEXT(item, link) = SLIST_FIRST(head), SLIST_FIRST(head) = (item)))
#define SLIST_REMOVE_HEAD(head, link) ((void)(SLIST_FIRST(head) = SLIST_NEXT(SLIST_FIRST(head), link)))
/* clang-format on */

#endif
