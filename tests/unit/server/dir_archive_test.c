/* An archive gives back a directory's files whole, or fails. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/path.h"
#include "server/common/dir_archive.h"
#include "tests/unit/server/temporary_dir.h"

static struct omr_error err;

static void put(const char *path, const char *text, size_t size)
{
	int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	assert_true(omr_write_all(file, text, size));
	close(file);
}

static void assert_holds(const char *path, const char *expected)
{
	char *text;
	size_t size;

	assert_true(omr_file_read(path, SIZE_MAX, &text, &size, &err));
	assert_non_null(text);
	assert_string_equal(text, expected);
	free(text);
}

static int make_directories(UNUSED void **state)
{
	enter_temporary_dir();
	assert_true(omr_directory_make("from/a/b", &err));
	put("from/a/b/kernel", "code", strlen("code"));
	put("from/a/source", "text", strlen("text"));
	return mkdir("to", 0700) || mkdir("cache", 0700);
}

static void files_come_back_with_their_modes(UNUSED void **state)
{
	assert_int_equal(chmod("from/a/b/kernel", 0700), 0);
	assert_true(omr_dir_archive_save("from", "cache/file", &err));
	assert_true(omr_dir_archive_restore("cache/file", "to"));
	assert_holds("to/a/b/kernel", "code");
	assert_holds("to/a/source", "text");
	assert_int_equal(access("to/a/b/kernel", X_OK), 0);
	assert_int_equal(access("to/a/source", X_OK), -1);
}

static void links_pipes_and_empty_files_are_left_out(UNUSED void **state)
{
	put("from/lock", "", 0);
	put("secret", "key", strlen("key"));
	assert_int_equal(symlink("../secret", "from/file") | symlink("..", "from/directory") |
				 mkfifo("from/pipe", 0600),
			 0);
	assert_true(omr_dir_archive_save("from", "cache/file", &err));
	assert_true(omr_dir_archive_restore("cache/file", "to"));
	assert_int_equal(access("to/file", F_OK), -1);
	assert_int_equal(access("to/directory", F_OK), -1);
	assert_int_equal(access("to/pipe", F_OK), -1);
	assert_int_equal(access("to/lock", F_OK), -1);
}

static void any_damage_is_noticed_before_a_file_is_made(UNUSED void **state)
{
	char *bytes;
	size_t size;

	assert_false(omr_dir_archive_restore("cache/file", "to"));
	assert_true(omr_dir_archive_save("from", "cache/file", &err));
	assert_true(omr_file_read("cache/file", SIZE_MAX, &bytes, &size, &err));
	for (size_t i = 0; i < size; i++) {
		put("cache/file", bytes, i);
		assert_false(omr_dir_archive_restore("cache/file", "to"));
		bytes[i] ^= 1;
		put("cache/file", bytes, size);
		assert_false(omr_dir_archive_restore("cache/file", "to"));
		bytes[i] ^= 1;
	}
	free(bytes);
	assert_int_equal(rmdir("to"), 0);
}

static void assert_too_much(void)
{
	assert_false(omr_dir_archive_save("from", "cache/file", &err));
	assert_non_null(strstr(err.text, "over 64 MiB"));
	assert_int_equal(access("cache/file", F_OK), -1);
}

static void too_many_bytes_remove_the_old_one(UNUSED void **state)
{
	assert_true(omr_dir_archive_save("from", "cache/file", &err));
	assert_int_equal(truncate("from/a/source", OMR_DIR_ARCHIVE_LIMIT), 0);
	assert_too_much();
}

static void depth_is_bounded(UNUSED void **state)
{
	assert_true(omr_directory_make("from/1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16", &err));
	assert_true(omr_dir_archive_save("from", "cache/file", &err));
	assert_true(omr_dir_archive_restore("cache/file", "to"));
	assert_true(omr_directory_make("from/1/2/3/4/5/6/7/8/9/10/11/12/13/14/15/16/17", &err));
	assert_too_much();
}

#define IN_DIRECTORIES(test) \
	cmocka_unit_test_setup_teardown(test, make_directories, remove_temporary_dir)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_DIRECTORIES(files_come_back_with_their_modes),
		IN_DIRECTORIES(links_pipes_and_empty_files_are_left_out),
		IN_DIRECTORIES(any_damage_is_noticed_before_a_file_is_made),
		IN_DIRECTORIES(too_many_bytes_remove_the_old_one),
		IN_DIRECTORIES(depth_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
