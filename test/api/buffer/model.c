/* Random sequences of calls on three buffers. Each run has its own seed, sizes and kind of text. */
#include "model.h"

#include <fcntl.h>

#include <event2/thread.h>

enum { STEPS = 10000, LARGEST_PIECE = 40000 };

struct world world;
static struct model models[3];

void
model_fail(const char *where, const char *condition)
{
	ck_abort_msg("run %d, step %d, %s: %s", world.run, world.step, where, condition);
}

size_t
pick(size_t bound)
{
	return random_below(&world.seed, (uint32_t)bound);
}

size_t
pick_size(void)
{
	static const size_t bounds[] = { 2, 4, 4, 20, 20, 100, 1100, 5000, LARGEST_PIECE };
	if (world.run % 2 == 1 && pick(10) == 0)
		return (size_t[]){ 976, 2048, 4096 }[pick(3)] - 2 + pick(5);
	return pick(bounds[pick(world.run % 2 == 1 ? COUNT(bounds) : 6)]) + !world.everything;
}

bool
refused(void)
{
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	return world.refusing && allocation_was_refused();
#else
	return false;
#endif
}

static void
refuse(long nth)
{
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	if (world.refusing)
		refuse_allocation(nth);
#endif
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
	if (contents && !m->front_frozen)
		EXPECT(holds(m->buffer, m->bytes, m->len));
}

/* Line endings are common, rare or all but absent. */
static void
fill_pool(void)
{
	static const size_t bytes_per_ending[] = { 3, 60, 20000 };
	for (size_t i = 0; i < MODEL_POOL; i++) {
		bool ending = pick(bytes_per_ending[world.run / 2 % 3]) == 0;
		world.pool[i] = (ending ? "\r\n\r\n" : "aaaab")[pick(5)];
	}
}

static void
take_step(void)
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
	bool is_time_to_renew = m->len + second->len > MODEL_POOL || pick(200) == 0;
	refuse(pick(3) ? 0 : 1 + (long)pick(pick(2) ? 1 : 3));
	(is_time_to_renew ? renew : calls[pick(COUNT(calls))])(m, second);
	refuse(0);

	/* Reading a buffer loads its file data, so it must often be left unread. */
	compare(m, pick(8) == 0);
	compare(second, false);
}

static void
play(int run)
{
	world.run = run;
	world.seed = 1 + run;
#ifndef EVENT__DISABLE_THREAD_SUPPORT
	evthread_use_pthreads();
#endif
	fill_pool();
	int file = file_of(world.pool, MODEL_POOL);
	world.pool_segments[0] = evbuffer_file_segment_new(file, 0, -1, 0);
	world.pool_segments[1] = evbuffer_file_segment_new(file, 0, -1, EVBUF_FS_DISABLE_SENDFILE);
	ck_assert_int_eq(pipe2(world.pipe, O_NONBLOCK), 0);
	for (int i = 0; i < COUNT(models); i++)
		renew(&models[i], NULL);

	for (world.step = 0; world.step < STEPS; world.step++)
		take_step();

	for (int i = 0; i < COUNT(models); i++) {
		compare(&models[i], true);
		evbuffer_free(models[i].buffer);
	}
	evbuffer_file_segment_free(world.pool_segments[0]);
	evbuffer_file_segment_free(world.pool_segments[1]);
	ck_assert_int_eq(world.references, 0);
}

TEST_EACH(ordinary_calls_act_as_on_a_byte_string, 6)
{
	play(_i);
}
END_TEST

TEST_OURS_EACH(so_do_empty_pieces_sharing_and_sendfile_data, 12)
{
	world.everything = true;
	play(100 + _i);
}
END_TEST

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS_EACH(a_call_that_lacks_memory_changes_nothing, 12)
{
	watch_memory();
	world.everything = world.refusing = true;
	play(200 + _i);
	ck_assert_int_eq(live_blocks(), 0);
}
END_TEST
#endif
