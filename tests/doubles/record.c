/* The test's side of a double: its settings, its log, and the failures that it asks for. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/doubles/double.h"

struct census census;

const char *text_setting(const char *variable, const char *fallback)
{
	const char *value = getenv(variable);

	return value ? value : fallback;
}

uint64_t setting(const char *variable, uint64_t fallback)
{
	const char *value = getenv(variable);

	return value ? strtoull(value, NULL, 0) : fallback;
}

unsigned visible_devices(const char *variable, unsigned numbers[MAX_DEVICES])
{
	const char *list = text_setting(variable, "0,1,2,3,4,5,6,7");
	unsigned count = 0;

	for (char *end; count < MAX_DEVICES; list = end + (*end == ',')) {
		unsigned long number = strtoul(list, &end, 10);

		if (end == list || number >= setting("DOUBLE_DEVICES", 1))
			break;
		numbers[count++] = (unsigned)number;
	}
	return count;
}

void record(const char *event, json_t *fields)
{
	int log = open(text_setting("DOUBLE_LOG", "/dev/stderr"),
		       O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	char *line;
	size_t length;

	json_object_set_new(fields, "event", json_string(event));
	line = json_dumps(fields, JSON_COMPACT);
	if (!line)
		abort();
	/* One write, since several processes share the log. */
	length = strlen(line);
	line[length++] = '\n';
	if (write(log, line, length) != (ssize_t)length)
		abort();
	free(line);
	json_decref(fields);
	close(log);
}

bool rule(bool kept, const char *format, ...)
{
	va_list arguments;

	if (kept)
		return true;
	va_start(arguments, format);
	record("violation", json_pack("{so}", "text", json_vsprintf(format, arguments)));
	va_end(arguments);
	return false;
}

unsigned injected(const char *call)
{
	if (strcmp(call, text_setting("DOUBLE_FAIL", "")) != 0)
		return 0;
	return (unsigned)setting("DOUBLE_FAIL_WITH", 1);
}

bool has_what_it_needs(void)
{
	const char *path = getenv("DOUBLE_NEEDS_FILE");
	long call = (long)setting("DOUBLE_NEEDS_CALL", SYS_getpid);
	int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

	if (path && (file < 0 || close(file)))
		return false;
	return syscall(call, -1L, 0L, 0L, 0L, 0L, 0L) >= 0 || errno != EPERM;
}

void *zeroed(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

/* Like a driver, a double keeps hold of its objects: after a fault, nobody hands them back. */
struct object {
	LIST_ENTRY(object) link;
	max_align_t body[];
};

static LIST_HEAD(, object) objects;

void *new_object(size_t size)
{
	struct object *object = zeroed(sizeof(*object) + size);

	LIST_INSERT_HEAD(&objects, object, link);
	census.objects++;
	return object->body;
}

void delete_object(void *body)
{
	struct object *object = OMR_CONTAINER(body, struct object, body);

	LIST_REMOVE(object, link);
	census.objects--;
	free(object);
}

void count_queued_kernel(void)
{
	if (++census.kernels_queued > census.most_kernels_queued)
		census.most_kernels_queued = census.kernels_queued;
}

void record_closed(void)
{
	record("closed",
	       json_pack("{si si si si}", "leaks", census.objects + count_regions(), "allocations",
			 census.allocations, "pageable_copies", census.pageable_copies,
			 "most_kernels_queued", census.most_kernels_queued));
	census = (struct census){0};
}
