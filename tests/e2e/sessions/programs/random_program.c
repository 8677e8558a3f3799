// random_program SEED THREADS STEPS: each thread runs random constructs on arrays of its own, over
// all the devices, and after each compares the host's bytes with a model's. Threads and their
// kernels also print numbered lines, whose order is for the caller to check.
#undef NDEBUG
#include <assert.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// The static analyser does not see a use in a data directive.
#define IN_CLAUSE __attribute__((unused))

enum {
	ARRAYS = 3,
	MAX_DEVICES = 4,
	SMALL_BLOCK = 16 << 10,
	LARGE_BLOCK = 64 << 10,
	PATTERNS = 4, // so few that the same blocks come again, and meet the cache
};

struct array {
	uint8_t *bytes;
	size_t size;
	// The model.
	uint8_t *host, *device[MAX_DEVICES];
	int references[MAX_DEVICES];
};

struct thread {
	int number, lines;
	uint64_t random;
	struct array arrays[ARRAYS];
};

// The operands of one step.
struct step {
	struct thread *thread;
	struct array *array;
	int device;
	size_t first, count;
	unsigned pattern;
};

#pragma omp begin declare target
// Pattern 0 gives zeros, 1 changes nothing, 2 gives fixed noise and 3 depends on the old bytes.
static void change(uint8_t *bytes, size_t first, size_t count, unsigned pattern)
{
	for (size_t i = first; pattern != 1 && i < first + count; i++) {
		uint64_t value = (i + (pattern == 3 ? bytes[i] + 1U : 0)) * 0x9e3779b97f4a7c15U;

		bytes[i] =
			pattern ? (uint8_t)((value ^ value >> 29) * 0xbf58476d1ce4e5b9U >> 56) : 0;
	}
}

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}
#pragma omp end declare target

static size_t below(struct thread *thread, size_t bound)
{
	thread->random = thread->random * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(thread->random >> 33) % bound;
}

// Gives a number up to the limit: usually one at or beside the edge of a block.
static size_t near_edge(struct thread *thread, size_t limit)
{
	size_t block = below(thread, 2) ? SMALL_BLOCK : LARGE_BLOCK;
	size_t value = block * below(thread, limit / block + 2) + below(thread, 3);

	if (below(thread, 5) == 0)
		return below(thread, limit + 1);
	value -= value > 0;
	return value < limit ? value : limit;
}

static void model_upload(const struct step *s, size_t first, size_t count)
{
	memcpy(s->array->device[s->device] + first, s->array->host + first, count);
}

static void model_download(const struct step *s, size_t first, size_t count)
{
	memcpy(s->array->host + first, s->array->device[s->device] + first, count);
}

static int is_present(const struct step *s)
{
	return s->array->references[s->device] > 0;
}

static void write_on_host(const struct step *s)
{
	change(s->array->bytes, s->first, s->count, s->pattern);
	change(s->array->host, s->first, s->count, s->pattern);
}

static void enter(const struct step *s)
{
	IN_CLAUSE uint8_t *bytes = s->array->bytes;

#pragma omp target enter data map(to : bytes[0 : s->array->size]) device(s -> device)
	if (s->array->references[s->device]++ == 0)
		model_upload(s, 0, s->array->size);
}

static void leave(const struct step *s)
{
	IN_CLAUSE uint8_t *bytes = s->array->bytes;

#pragma omp target exit data map(from : bytes[s->first : s->count]) device(s -> device)
	if (is_present(s) && --s->array->references[s->device] == 0)
		model_download(s, s->first, s->count);
}

static void discard(const struct step *s)
{
	IN_CLAUSE uint8_t *bytes = s->array->bytes;

#pragma omp target exit data map(delete : bytes[0 : s->array->size]) device(s->device)
	s->array->references[s->device] = 0;
}

static void update_to(const struct step *s)
{
	IN_CLAUSE uint8_t *bytes = s->array->bytes;

#pragma omp target update to(bytes[s->first : s->count]) device(s -> device)
	if (is_present(s))
		model_upload(s, s->first, s->count);
}

static void update_from(const struct step *s)
{
	IN_CLAUSE uint8_t *bytes = s->array->bytes;

#pragma omp target update from(bytes[s->first : s->count]) device(s -> device)
	if (is_present(s))
		model_download(s, s->first, s->count);
}

static void model_kernel(const struct step *s, int copies)
{
	if (copies)
		model_upload(s, s->first, s->count);
	change(s->array->device[s->device], s->first, s->count, s->pattern);
	if (copies)
		model_download(s, s->first, s->count);
}

static void kernel(const struct step *s)
{
	uint8_t *bytes = s->array->bytes;
	size_t first = s->first, count = s->count;
	unsigned pattern = s->pattern;

#pragma omp target map(tofrom : bytes[first : count]) device(s -> device)
	change(bytes, first, count, pattern);
	model_kernel(s, !is_present(s));
}

static void kernel_with_always(const struct step *s)
{
	uint8_t *bytes = s->array->bytes;
	size_t first = s->first, count = s->count;
	unsigned pattern = s->pattern;

#pragma omp target map(always, tofrom : bytes[first : count]) device(s -> device)
	change(bytes, first, count, pattern);
	model_kernel(s, 1);
}

static void chain_of_kernels(const struct step *s)
{
	uint8_t *bytes = s->array->bytes;
	size_t first = s->first, count = s->count;
	unsigned pattern = s->pattern;

	for (int i = 0; i < 3; i++) {
#pragma omp target map(tofrom : bytes[first : count]) device(s -> device) \
	nowait depend(inout : *bytes)
		change(bytes, first, count, pattern);
		model_kernel(s, !is_present(s));
	}
#pragma omp taskwait
}

static void copy_between_devices(const struct step *s)
{
	struct array *array = s->array;
	int from = s->device, to = (from + 1) % omp_get_num_devices();
	size_t offset = near_edge(s->thread, array->size - s->count);

	if (from == to || !array->references[from] || !array->references[to])
		return;
	int status = omp_target_memcpy(omp_get_mapped_ptr(array->bytes, to),
				       omp_get_mapped_ptr(array->bytes, from), s->count, offset,
				       s->first, to, from);

	assert(status == 0);
	memcpy(array->device[to] + offset, array->device[from] + s->first, s->count);
}

// The server is on this machine, so a kernel's clock can be compared with the program's.
static void read_clock(const struct step *s)
{
	int64_t in_kernel = 0, afterwards = 0;

#pragma omp target data map(from : in_kernel) device(s -> device)
	{
#pragma omp target map(alloc : in_kernel) device(s -> device)
		{
			usleep(200);
			in_kernel = now();
		}
		afterwards = now();
	}
	assert(in_kernel > 0 && in_kernel <= afterwards);
}

static void print(const struct step *s)
{
	int thread = s->thread->number, line = s->thread->lines;

#pragma omp target device(s->device)
	printf("%d %d\n", thread, line);
	printf("%d %d\n", thread, line + 1);
	s->thread->lines += 2;
}

static void (*const actions[])(const struct step *) = {
	write_on_host,	  write_on_host,	enter,	     enter,  leave,  discard,
	update_to,	  update_from,		update_from, kernel, kernel, kernel_with_always,
	chain_of_kernels, copy_between_devices, read_clock,  print,
};

static void check(const struct step *s, long number)
{
	for (size_t i = 0; i < s->array->size; i++)
		if (s->array->bytes[i] != s->array->host[i]) {
			fprintf(stderr, "thread %d, step %ld: byte %zu of %zu is wrong\n",
				s->thread->number, number, i, s->array->size);
			abort();
		}
}

static void take_step(struct thread *thread, long number)
{
	struct step s = {thread, &thread->arrays[below(thread, ARRAYS)]};

	s.device = (int)below(thread, (size_t)omp_get_num_devices());
	s.first = below(thread, 2) ? near_edge(thread, s.array->size - 1) : 0;
	s.count = 1 + near_edge(thread, s.array->size - s.first - 1);
	s.pattern = (unsigned)below(thread, PATTERNS);
	actions[below(thread, sizeof(actions) / sizeof(*actions))](&s);
	check(&s, number);
}

static void make_array(struct thread *thread, struct array *array)
{
	array->size = 1 + near_edge(thread, 4 * (size_t)LARGE_BLOCK);
	array->bytes = calloc(2 + MAX_DEVICES, array->size);
	// Through the library's lock, this also shows TSan that the memory precedes libomp's tasks.
	assert(array->bytes && !omp_target_is_present(array->bytes, 0));
	array->host = array->bytes + array->size;
	for (size_t device = 0; device < MAX_DEVICES; device++)
		array->device[device] = array->host + (1 + device) * array->size;
}

// Checks what is left on each device as well.
static void free_array(struct thread *thread, struct array *array, long number)
{
	for (int device = 0; device < omp_get_num_devices(); device++) {
		struct step s = {thread, array, device, 0, array->size};

		update_from(&s);
		check(&s, number);
		discard(&s);
	}
	free(array->bytes);
}

int main(int argc, char **argv)
{
	assert(argc == 4 && omp_get_num_devices() <= MAX_DEVICES);
	uint64_t seed = strtoull(argv[1], NULL, 10);
	long steps = strtol(argv[3], NULL, 10);

#pragma omp parallel num_threads(strtol(argv[2], NULL, 10))
	{
		struct thread thread = {omp_get_thread_num()};

		thread.random = seed * 1000 + (uint64_t)thread.number;
		for (int i = 0; i < ARRAYS; i++)
			make_array(&thread, &thread.arrays[i]);
		for (long number = 0; number < steps; number++)
			take_step(&thread, number);
		for (int i = 0; i < ARRAYS; i++)
			free_array(&thread, &thread.arrays[i], steps);
		printf("%d %d\n", thread.number, thread.lines);
	}
	return 0;
}
