#include "tests/unit/gpu/driver_log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/unit.h"

static int log_file = -1;

void clear_log(void)
{
	char path[32];

	if (log_file >= 0)
		close(log_file);
	log_file = memfd_create("log", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", log_file);
	setenv("FAKE_LOG", path, 1);
}

static const char *read_log(void)
{
	static char text[1 << 16];
	ssize_t size = pread(log_file, text, sizeof(text) - 1, 0);

	assert_in_range(size, 0, sizeof(text) - 2);
	text[size] = '\0';
	return text;
}

void assert_logged(const char *text)
{
	if (!strstr(read_log(), text))
		fail_msg("no %s in the log:\n%s", text, read_log());
}

void assert_no_violation(void)
{
	if (strstr(read_log(), "violation"))
		fail_msg("%s", read_log());
}
