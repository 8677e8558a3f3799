#include "tests/fuzz/disk.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LINE_END " \t# a remark\r\n\r\n  "

static char *contents;

static void replace(char *text)
{
	CHECK(text);
	free(contents);
	contents = text;
}

void fuzz_disk_holds(const char *text)
{
	replace(strdup(text));
}

void fuzz_disk_mistreat(void)
{
	char *text = malloc(sizeof(BYTE_ORDER_MARK) + strlen(contents) * strlen(LINE_END)), *end;
	const char *at = contents;

	CHECK(text);
	if (strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		at += strlen(BYTE_ORDER_MARK);
	for (end = stpcpy(text, BYTE_ORDER_MARK); *at; at++)
		end = *at == '\n' ? stpcpy(end, LINE_END) : mempcpy(end, at, 1);
	*end = '\0';
	replace(text);
}

bool fake_omr_file_read(const char *path, size_t limit, char **text, size_t *size,
			struct omr_error *err)
{
	(void)path, (void)limit, (void)err;
	*text = strdup(contents);
	*size = strlen(contents);
	return true;
}

bool fake_omr_file_replace(const char *path, const void *bytes, size_t size, struct omr_error *err)
{
	(void)path, (void)err;
	replace(strndup(bytes, size));
	return true;
}

bool fake_omr_directory_lock(const char *path, int *descriptor, struct omr_error *err)
{
	(void)path, (void)err;
	*descriptor = -1;
	return true;
}

int fake_stat(const char *path, struct stat *status)
{
	(void)path;
	*status = (struct stat){.st_mode = S_IFREG | S_IRUSR | S_IWUSR};
	return 0;
}

/* So that only --config names a file. */
int fake_access(const char *path, int mode)
{
	(void)path, (void)mode;
	return -1;
}
