/* The block store returns the right bytes or none, keeps keys apart, and stays within its limit. */
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "core/os/file.h"
#include "server/cache/store.h"
#include "tests/unit/server/temporary_dir.h"

enum {
	BLOCK = 16 << 10,
	LIMIT = 32 * BLOCK, /* so a segment holds 4 blocks, and the store 31 with their records */
};

static struct omr_error err;
static struct omr_store store;
static struct omr_key keys[2];
static struct omr_key_text first, second;

static void open_store(uint64_t limit)
{
	omr_store_free(&store);
	store = (struct omr_store){{"cache"}, limit, .lock = PTHREAD_MUTEX_INITIALIZER};
	omr_store_load(&store);
}

static int set_up(UNUSED void **state)
{
	memset(&keys[1], 1, sizeof(keys[1]));
	first = omr_key_text(&keys[0]);
	second = omr_key_text(&keys[1]);
	enter_temporary_dir();
	open_store(LIMIT);
	return 0;
}

/* Returns the block with that number, which lasts until the next call. */
static const uint8_t *block(int number)
{
	static uint8_t bytes[BLOCK];

	return memset(bytes, number, BLOCK);
}

static void put(const struct omr_key_text *key, int from, int to)
{
	for (int i = from; i <= to; i++)
		assert_true(omr_store_write(&store, key->text, omr_hash_of(block(i), BLOCK),
					    block(i), BLOCK, &err));
}

static bool has(const struct omr_key_text *key, int number)
{
	size_t size;
	uint8_t *bytes =
		omr_store_read(&store, key->text, omr_hash_of(block(number), BLOCK), &size);

	if (!bytes)
		return false;
	assert_int_equal(size, BLOCK);
	assert_memory_equal(bytes, block(number), BLOCK);
	free(bytes);
	return true;
}

static uint64_t size_on_disk(void)
{
	struct stat status;
	uint64_t size = 0;
	glob_t files;

	if (glob("cache/*/*", 0, NULL, &files))
		return 0;
	for (char **file = files.gl_pathv; *file; file++)
		size += stat(*file, &status) ? 0 : (uint64_t)status.st_size;
	globfree(&files);
	return size;
}

static void a_block_comes_back_to_its_own_key_only(UNUSED void **state)
{
	put(&first, 1, 1);
	assert_true(has(&first, 1));
	assert_false(has(&first, 2));
	assert_false(has(&second, 1));
}

static void a_known_block_is_not_stored_again(UNUSED void **state)
{
	put(&first, 1, 1);
	put(&first, 1, 1);
	assert_in_range(size_on_disk(), BLOCK, 2 * BLOCK - 1);
}

static void blocks_outlast_the_store(UNUSED void **state)
{
	put(&first, 1, 10);
	open_store(LIMIT);
	for (int i = 1; i <= 10; i++)
		assert_true(has(&first, i));
	assert_int_equal(store.size, size_on_disk());
}

static void a_false_hash_is_a_miss_until_the_true_block_comes(UNUSED void **state)
{
	struct omr_hash claimed = omr_hash_of(block(1), BLOCK);

	assert_true(omr_store_write(&store, first.text, claimed, block(2), BLOCK, &err));
	assert_false(has(&first, 1));
	put(&first, 1, 1);
	assert_true(has(&first, 1));
}

static void a_damaged_file_loses_only_the_damaged_blocks(UNUSED void **state)
{
	glob_t files;

	put(&first, 1, 2);
	assert_int_equal(glob("cache/*/*.blocks", 0, NULL, &files), 0);
	assert_int_equal(truncate(files.gl_pathv[0], 2 * BLOCK - 1), 0);
	globfree(&files);
	assert_true(has(&first, 1));
	assert_false(has(&first, 2));
}

static void the_limit_evicts_what_was_used_least_recently(UNUSED void **state)
{
	for (int i = 1; i <= 100; i++) {
		put(&first, i, i);
		assert_true(has(&first, 1));
		assert_in_range(size_on_disk(), BLOCK, LIMIT);
	}
	assert_false(has(&first, 50));
	assert_true(has(&first, 100));
}

static void one_key_cannot_evict_a_smaller_one(UNUSED void **state)
{
	put(&first, 1, 8);
	put(&second, 1, 100);
	for (int i = 1; i <= 8; i++)
		assert_true(has(&first, i));
}

static void a_lower_limit_applies_at_the_next_start(UNUSED void **state)
{
	put(&first, 1, 30);
	open_store(LIMIT / 2);
	assert_in_range(size_on_disk(), LIMIT / 4, LIMIT / 2);
}

static void a_purge_deletes_the_other_keys_files(UNUSED void **state)
{
	put(&first, 1, 1);
	put(&second, 1, 8);
	assert_true(omr_store_purge(&store, &(omr_key_list){.at = keys, .count = 1}, &err));
	assert_true(has(&first, 1));
	assert_false(has(&second, 1));
	assert_in_range(size_on_disk(), BLOCK, 2 * BLOCK - 1);
	assert_int_equal(store.size, size_on_disk());
}

#define IN_A_STORE(test) cmocka_unit_test_setup_teardown(test, set_up, remove_temporary_dir)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_A_STORE(a_block_comes_back_to_its_own_key_only),
		IN_A_STORE(a_known_block_is_not_stored_again),
		IN_A_STORE(blocks_outlast_the_store),
		IN_A_STORE(a_false_hash_is_a_miss_until_the_true_block_comes),
		IN_A_STORE(a_damaged_file_loses_only_the_damaged_blocks),
		IN_A_STORE(the_limit_evicts_what_was_used_least_recently),
		IN_A_STORE(one_key_cannot_evict_a_smaller_one),
		IN_A_STORE(a_lower_limit_applies_at_the_next_start),
		IN_A_STORE(a_purge_deletes_the_other_keys_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
