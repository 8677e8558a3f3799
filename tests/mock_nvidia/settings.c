/* The settings and the log. Their names start with CUDA_, which a sandbox is likely to pass on. */
#include "tests/mock_nvidia/mock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A sandbox that lets libcuda write to /dev/nvidia* lets the mock write here too. */
static const char log_path[] = "/dev/nvidia-mock-log";
static int log_fd = STDERR_FILENO;

struct settings settings;

static unsigned number(const char *name, unsigned fallback)
{
	const char *text = getenv(name);
	unsigned long value;
	char *end;

	if (!text || !*text)
		return fallback;
	value = strtoul(text, &end, 10);
	if (*end || value > UINT32_MAX) {
		log_line(LOG_ALWAYS, "%s is not a number", name);
		give_up("bad setting");
	}
	return (unsigned)value;
}

void settings_read(void)
{
	const char *version = getenv("CUDA_MOCK_VERSION"), *topics = getenv("CUDA_MOCK_LOG");
	unsigned sm;

	if (access(log_path, F_OK) == 0)
		log_fd = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (log_fd < 0)
		log_fd = STDERR_FILENO;
	sm = number("CUDA_MOCK_SM", 90);
	if (!version)
		give_up("CUDA_MOCK_VERSION must be libcuda's version");
	if (sm != 80 && sm != 90)
		give_up("CUDA_MOCK_SM must be 80 or 90");
	settings.version = strdup(version);
	settings.hopper = sm == 90;
	settings.gpus = number("CUDA_MOCK_GPUS", 1);
	if (settings.gpus < 1 || settings.gpus > MAX_GPUS)
		give_up("CUDA_MOCK_GPUS must be from 1 to 8");
	settings.exclusive = number("CUDA_MOCK_EXCLUSIVE", 0);
	settings.faulting_launch = number("CUDA_MOCK_FAULT", 0);
	if (topics)
		settings.topics = (strstr(topics, "launches") ? LOG_LAUNCHES : 0) |
				  (strstr(topics, "calls") ? LOG_CALLS : 0) |
				  (strstr(topics, "methods") ? LOG_METHODS : 0);
}

void log_line(enum topic topic, const char *format, ...)
{
	int saved_errno = errno;
	va_list arguments;
	char *text;

	if (topic != LOG_ALWAYS && !(settings.topics & topic))
		return;
	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) >= 0) {
		dprintf(log_fd, "mocknv: %s\n", text);
		free(text);
	}
	va_end(arguments);
	errno = saved_errno;
}

void give_up(const char *why)
{
	log_line(LOG_ALWAYS, "%s", why);
	abort();
}

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		give_up("out of memory");
	return memory;
}
