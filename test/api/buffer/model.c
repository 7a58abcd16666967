/* Sequences of calls on three buffers. */
#include "model.h"

#include <fcntl.h>

enum { LARGEST_PIECE = 40000 };

struct world world;
static struct model models[3];
static FILE *pool_file;

size_t
pick_size(void)
{
	static const size_t bounds[] = { 2, 4, 4, 20, 20, 100, 1100, 5000, LARGEST_PIECE };
	if (world.large_pieces && pick(10) == 0)
		return (size_t[]){ 976, 2048, 4096 }[pick(3)] - 2 + pick(5);
	return pick(bounds[pick(world.large_pieces ? COUNT(bounds) : 6)]) + !world.everything;
}

void
model_fill_pool(size_t bytes_per_ending)
{
	uint32_t state = 1;
	for (size_t i = 0; i < MODEL_POOL; i++) {
		state = state * 1664525 + 1013904223;
		bool ending = (state >> 8) / 5 % bytes_per_ending == 0;
		world.pool[i] = (ending ? "\r\n\r\n" : "aaaab")[(state >> 8) % 5];
	}
}

static void
refuse(long nth)
{
	if (world.scarcity != NULL)
		world.scarcity->refuse(nth);
}

static void
follow_length(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *arg)
{
	struct model *m = arg;
	EXPECT(info->orig_size == m->reported_len && info->n_added + info->n_deleted > 0);
	m->reported_len += info->n_added - info->n_deleted;
	EXPECT(m->reported_len == evbuffer_get_length(buffer));
}

static void
renew(struct model *m, struct model *second)
{
	refuse(0);
	if (m->buffer != NULL)
		evbuffer_free(m->buffer);
	m->buffer = evbuffer_new();
	m->len = 0;
	m->callback = NULL;
	m->front_frozen = m->end_frozen = m->maybe_unshareable = false;
	if (pick(4) == 0)
		evbuffer_enable_locking(m->buffer, NULL);
}

static void
freeze_or_thaw(struct evbuffer *buffer, int at_front, bool frozen)
{
	EXPECT((frozen ? evbuffer_freeze : evbuffer_unfreeze)(buffer, at_front) == 0);
}

static void
reconfigure(struct model *m, struct model *second)
{
	freeze_or_thaw(m->buffer, 1, m->front_frozen = pick(8) == 0);
	freeze_or_thaw(m->buffer, 0, m->end_frozen = pick(8) == 0);
	if (world.everything)
		(pick(2) ? evbuffer_set_flags : evbuffer_clear_flags)(m->buffer,
		                                                      EVBUFFER_FLAG_DRAINS_TO_FD);
	if (m->callback != NULL)
		evbuffer_remove_cb_entry(m->buffer, m->callback);
	m->callback = pick(3) ? NULL : evbuffer_add_cb(m->buffer, follow_length, m);
	m->reported_len = m->len;
}

static void
compare(struct model *m, bool contents)
{
	EXPECT(evbuffer_get_length(m->buffer) == m->len);
	EXPECT(m->callback == NULL || m->reported_len == m->len);
	if (contents && !m->front_frozen) {
		static char copy[MODEL_CAPACITY];
		EXPECT(evbuffer_copyout(m->buffer, copy, m->len + 1) == (ev_ssize_t)m->len);
		EXPECT(memcmp(copy, m->bytes, m->len) == 0);
	}
}

void
model_step(void)
{
	static model_call *const calls[] = {
		model_add,           model_add,        model_add_iovec,      model_printf,
		model_prepend,       model_expand,     model_reserve,        model_reserve,
		model_reference,     model_file,       model_read,           model_share,
		model_drain,         model_drain,      model_remove,         model_readln,
		model_readln,        model_write,      model_copyout,        model_peek,
		model_pullup,        model_search,     model_search_eol,     model_search_eol,
		model_find,          model_add_buffer, model_prepend_buffer, model_remove_buffer,
		model_remove_buffer, reconfigure,
	};
	struct model *m = &models[pick(COUNT(models))], *second = &models[pick(COUNT(models))];
	bool is_time_to_renew = m->len + second->len > MODEL_POOL || pick(200) == 199;
	refuse(pick(3) ? 0 : 1 + (long)pick(pick(2) ? 1 : 3));
	(is_time_to_renew ? renew : calls[pick(COUNT(calls))])(m, second);
	refuse(0);

	/* Reading a buffer can load or map its file data, so it must often be left unread. */
	compare(m, pick(8) == 0);
	compare(second, false);
	world.step++;
}

void
model_begin(void)
{
	pool_file = tmpfile();
	EXPECT(pool_file != NULL && pipe2(world.pipe, O_NONBLOCK) == 0);
	int fd = fileno(pool_file);
	EXPECT(write(fd, world.pool, MODEL_POOL) == MODEL_POOL);
	world.pool_segments[0] = evbuffer_file_segment_new(fd, 0, -1, 0);
	world.pool_segments[1] = evbuffer_file_segment_new(fd, 0, -1, EVBUF_FS_DISABLE_SENDFILE);
	world.step = 0;
	for (int i = 0; i < COUNT(models); i++)
		renew(&models[i], NULL);
}

void
model_end(void)
{
	for (int i = 0; i < COUNT(models); i++) {
		compare(&models[i], true);
		evbuffer_free(models[i].buffer);
		models[i].buffer = NULL;
	}
	evbuffer_file_segment_free(world.pool_segments[0]);
	evbuffer_file_segment_free(world.pool_segments[1]);
	EXPECT(world.references == 0);
	fclose(pool_file);
	close(world.pipe[0]);
	close(world.pipe[1]);
}
