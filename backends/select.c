#include <errno.h>
#include <string.h>
#include <sys/select.h>

#include "backends/batch.h"

/* FD_SET stops at FD_SETSIZE, but the kernel takes longer arrays of the same words. */
typedef unsigned long word;
enum { WORD_BITS = sizeof(word) * CHAR_BIT };

enum { WANT_IN, WANT_OUT, GOT_IN, GOT_OUT, SETS };

struct et_poller {
	word *sets[SETS];
	uint32_t *generations; /* By descriptor. */
	int words;             /* The length of each set. */
	int fd_limit;          /* One past the highest that is watched. */
	struct et_batch batch;
};

static int
make_room(struct et_poller *poller, int fd)
{
	int last_word = fd / WORD_BITS, room;
	for (int i = 0; i < SETS; i++) {
		room = poller->words;
		word *set = et_grow(poller->sets[i], &room, last_word, sizeof *set);
		if (set == NULL)
			return -ENOMEM;
		poller->sets[i] = set;
	}
	room = poller->words;
	uint32_t *generations =
		et_grow(poller->generations, &room, last_word, WORD_BITS * sizeof *generations);
	if (generations == NULL)
		return -ENOMEM;
	poller->generations = generations;
	poller->words = room;
	return 0;
}

static void
set_bit(word *set, int fd, bool on)
{
	word bit = (word)1 << fd % WORD_BITS;
	set[fd / WORD_BITS] = on ? set[fd / WORD_BITS] | bit : set[fd / WORD_BITS] & ~bit;
}

static bool
has_bit(const word *set, int fd)
{
	return set[fd / WORD_BITS] >> fd % WORD_BITS & 1;
}

static int
select_update(struct et_poller *poller, const struct et_change *change)
{
	int fd = change->fd;
	if (fd / WORD_BITS >= poller->words) {
		int err = change->new_mask ? make_room(poller, fd) : 0;
		if (err || change->new_mask == 0)
			return err;
	}
	set_bit(poller->sets[WANT_IN], fd, change->new_mask & ET_IN);
	set_bit(poller->sets[WANT_OUT], fd, change->new_mask & ET_OUT);
	poller->generations[fd] = change->generation;
	poller->fd_limit = ET_MAX(poller->fd_limit, fd + 1);
	return 0;
}

static int
collect(struct et_poller *poller, int room)
{
	const word *in = poller->sets[GOT_IN], *out = poller->sets[GOT_OUT];
	int count = 0;
	for (int i = 0; i * WORD_BITS < poller->fd_limit; i++) {
		for (word left = in[i] | out[i]; left != 0 && count < room; left &= left - 1) {
			int fd = i * WORD_BITS + __builtin_ctzl(left);
			poller->batch.reports[count++] =
				(struct et_ready){ fd, poller->generations[fd],
				                   (has_bit(in, fd) ? ET_IN : 0) |
				                           (has_bit(out, fd) ? ET_OUT : 0) };
		}
	}
	return count;
}

static int
select_wait(struct et_poller *poller, int64_t timeout_ns, const struct et_ready **batch)
{
	word **sets = poller->sets;
	while (poller->fd_limit > 0 && !has_bit(sets[WANT_IN], poller->fd_limit - 1) &&
	       !has_bit(sets[WANT_OUT], poller->fd_limit - 1))
		poller->fd_limit--;
	size_t used = (poller->fd_limit + WORD_BITS - 1) / WORD_BITS * sizeof(word);
	memcpy(sets[GOT_IN], sets[WANT_IN], used);
	memcpy(sets[GOT_OUT], sets[WANT_OUT], used);

	/* POSIX promises select no more than 31 days. */
	int64_t us =
		(ET_MIN(timeout_ns, 31 * 86400 * ET_NS_PER_S) + ET_NS_PER_US - 1) / ET_NS_PER_US;
	struct timeval timeout = { us / ET_US_PER_S, us % ET_US_PER_S };
	int ready = select(poller->fd_limit, (fd_set *)sets[GOT_IN], (fd_set *)sets[GOT_OUT], NULL,
	                   timeout_ns < 0 ? NULL : &timeout);
	if (ready < 0)
		return errno == EINTR ? 0 : -errno;

	int count = ready ? collect(poller, et_batch_fit(&poller->batch, ready)) : 0;
	*batch = poller->batch.reports;
	return count;
}

static void
select_close(struct et_poller *poller)
{
	for (int i = 0; i < SETS; i++)
		et_free(poller->sets[i]);
	et_free(poller->generations);
	et_free(poller->batch.reports);
	et_free(poller);
}

static struct et_poller *
select_open(unsigned flags)
{
	struct et_poller *poller = et_calloc(1, sizeof *poller);
	if (poller != NULL &&
	    (make_room(poller, 0) || et_batch_fit(&poller->batch, ET_FIRST_BATCH) == 0)) {
		select_close(poller);
		errno = ENOMEM;
		return NULL;
	}
	return poller;
}

const struct et_backend et_select_backend = {
	.name = "select",
	.features = ET_FEATURE_ANY_FD,
	.open = select_open,
	.close = select_close,
	.update = select_update,
	.wait = select_wait,
};
