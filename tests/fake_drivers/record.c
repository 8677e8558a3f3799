/* The test's side of a fake driver: its settings, its log, and the failures that it asks for. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/fake_drivers/fake_driver.h"

struct stats stats;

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

/* A GPU is named by its number or by its UUID, whose first byte is that number. */
unsigned visible_devices(const char *variable, unsigned numbers[MAX_DEVICES])
{
	const char *list = text_setting(variable, "0,1,2,3,4,5,6,7");
	const char *format = setting("FAKE_MIG", 0) ? "MIG-%2x" : "GPU-%2x";
	uint64_t present = setting("FAKE_DEVICES", 1);
	unsigned count = 0, number;

	if (access(text_setting("FAKE_DIE_IF", ""), F_OK) == 0)
		raise(SIGKILL);
	while (access(text_setting("FAKE_HANG_IF", ""), F_OK) == 0)
		sleep(1);
	present -= access(text_setting("FAKE_LOSE_GPU_IF", ""), F_OK) == 0;
	while (count < MAX_DEVICES &&
	       (sscanf(list, format, &number) == 1 || sscanf(list, "%u", &number) == 1) &&
	       number < present) {
		numbers[count++] = number;
		list += strcspn(list, ",");
		list += *list == ',';
	}
	return count;
}

void record(const char *event, json_t *fields)
{
	int log = open(text_setting("FAKE_LOG", "/dev/stderr"),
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
	if (strcmp(call, text_setting("FAKE_FAIL", "")) != 0)
		return 0;
	return (unsigned)setting("FAKE_FAIL_WITH", 1);
}

bool may_call(const char *variable)
{
	return syscall((long)setting(variable, SYS_getpid), -1L, 0L, 0L, 0L, 0L, 0L) >= 0 ||
	       errno != EPERM;
}

static bool may_open(const char *variable, int flags)
{
	const char *path = getenv(variable);
	int file = path ? open(path, flags | O_CLOEXEC) : -1;

	return !path || (file >= 0 && close(file) == 0);
}

bool has_what_it_needs(void)
{
	return may_open("FAKE_NEEDS_FILE", O_RDWR) && may_open("FAKE_READS_FILE", O_RDONLY) &&
	       may_call("FAKE_NEEDS_CALL");
}

void *zeroed(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

/* Like a driver, a fake driver keeps hold of its objects: after a fault, nobody hands them back. */
struct object {
	LIST_ENTRY(object) link;
	max_align_t body[];
};

static LIST_HEAD(, object) objects;

void *new_object(size_t size)
{
	struct object *object = zeroed(sizeof(*object) + size);

	LIST_INSERT_HEAD(&objects, object, link);
	stats.objects++;
	return object->body;
}

void delete_object(void *body)
{
	struct object *object = OMR_CONTAINER(body, struct object, body);

	LIST_REMOVE(object, link);
	stats.objects--;
	free(object);
}

void count_queued_kernel(void)
{
	if (++stats.kernels_queued > stats.most_kernels_queued)
		stats.most_kernels_queued = stats.kernels_queued;
}

void record_closed(void)
{
	usleep((useconds_t)setting("FAKE_RELEASE_MILLISECONDS", 0) * 1000);
	record("closed",
	       json_pack("{si si si si si si}", "leaks", stats.objects + count_regions(),
			 "allocations", stats.allocations, "pageable_copies", stats.pageable_copies,
			 "most_kernels_queued", stats.most_kernels_queued, "events", stats.events,
			 "synchronisations", stats.synchronisations));
	stats = (struct stats){0};
}
