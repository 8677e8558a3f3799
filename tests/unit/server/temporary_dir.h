/* An empty working directory for one test. */
#ifndef OMR_TESTS_UNIT_SERVER_TEMPORARY_DIR_H
#define OMR_TESTS_UNIT_SERVER_TEMPORARY_DIR_H

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/os/path.h"
#include "tests/unit/unit.h"

static struct omr_path temporary_dir;

static inline void enter_temporary_dir(void)
{
	const char *parent = getenv("TMPDIR");

	assert_true(
		omr_path_format(&temporary_dir, NULL, "%s/unit-XXXXXX", parent ? parent : "/tmp"));
	assert_non_null(mkdtemp(temporary_dir.text));
	assert_int_equal(chdir(temporary_dir.text), 0);
}

static inline int remove_one(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			     UNUSED struct FTW *place)
{
	return remove(path);
}

static inline int remove_temporary_dir(UNUSED void **state)
{
	return nftw(temporary_dir.text, remove_one, 1, FTW_DEPTH | FTW_PHYS);
}

#endif
