/*
 * The device runtime for flang's x86_64 images. flang emits the calls of a GPU's runtime even for a
 * CPU, and this answers them with libomp.
 *
 * Such a kernel is the code of one team, so the backend calls it once for each. Stock libomptarget
 * calls it once, which makes one team.
 */
#include <stdint.h>
#include <stdlib.h>

typedef void region(int32_t *thread, int32_t *number, void *shared);

int omp_get_num_teams(void);
int omp_get_team_num(void);
int omp_get_num_threads(void);
int omp_get_thread_num(void);
int32_t __kmpc_global_thread_num(void *location);
void __kmpc_push_num_threads(void *location, int32_t thread, int32_t threads);
void __kmpc_fork_call(void *location, int32_t count, region *body, ...);
void __kmpc_barrier(void *location, int32_t thread);

int32_t __kmpc_target_init(void *kernel_environment, void *launch_environment);
void __kmpc_target_deinit(void);
void *__kmpc_alloc_shared(uint64_t size);
void __kmpc_free_shared(void *memory, uint64_t size);
void __kmpc_parallel_51(void *location, int32_t thread, int32_t condition, int32_t threads,
			int32_t binding, region *body, void *wrapper, void **arguments,
			int64_t count);
/* The same, with one more argument, which does not matter here. */
__typeof__(__kmpc_parallel_51) __kmpc_parallel_60 __attribute__((alias("__kmpc_parallel_51")));

/* Returns -1, which has the calling thread run the user's code. */
int32_t __kmpc_target_init(void *kernel_environment, void *launch_environment)
{
	(void)kernel_environment, (void)launch_environment;
	return -1;
}

void __kmpc_target_deinit(void)
{
}

void *__kmpc_alloc_shared(uint64_t size)
{
	return malloc(size);
}

void __kmpc_free_shared(void *memory, uint64_t size)
{
	(void)size;
	free(memory);
}

/* flang gathers a region's shared variables in one structure, so `count` is 0 or 1. */
void __kmpc_parallel_51(void *location, int32_t thread, int32_t condition, int32_t threads,
			int32_t binding, region *body, void *wrapper, void **arguments,
			int64_t count)
{
	(void)binding, (void)wrapper;
	if (!condition || threads > 0)
		__kmpc_push_num_threads(location, thread, condition ? threads : 1);
	__kmpc_fork_call(location, 1, body, count ? arguments[0] : NULL);
}

/* One team's or thread's iterations: `size` from `first`, and again at every `stride`, to `end`. */
struct chunks {
	uint64_t first, size, stride, end;
};

/* Shares out the iterations from `begin` to `end`. With no `chunk`, each gets one even block. */
static struct chunks share(uint64_t begin, uint64_t end, uint64_t chunk, int number, int count)
{
	uint64_t own = (uint64_t)number, all = (uint64_t)count;
	uint64_t size = (end - begin) / all, extra = (end - begin) % all;

	if (chunk)
		return (struct chunks){begin + own * chunk, chunk, all * chunk, end};
	return (struct chunks){begin + own * size + (own < extra ? own : extra),
			       size + (own < extra), end - begin, end};
}

static struct chunks of_team(uint64_t trips, uint64_t chunk)
{
	return share(0, trips, chunk, omp_get_team_num(), omp_get_num_teams());
}

static struct chunks of_thread(uint64_t begin, uint64_t end, uint64_t chunk)
{
	return share(begin, end, chunk, omp_get_thread_num(), omp_get_num_threads());
}

static uint64_t end_of_first(struct chunks chunks)
{
	return chunks.size < chunks.end - chunks.first ? chunks.first + chunks.size : chunks.end;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared */
#define FOR_EACH_CHUNK(name, all) \
	for (struct chunks name = (all); name.first < name.end; name.first += name.stride)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Declares a loop's function and begins to define it. Later flangs pass one more argument. */
#define LOOP_FUNCTION(name, type, ...)                                                  \
	void name(void *location, void (*body)(type, void *), void *shared, type trips, \
		  __VA_ARGS__);                                                         \
	void name(void *location, void (*body)(type, void *), void *shared, type trips, __VA_ARGS__)

#define LOOPS(suffix, type)                                                                     \
	static void run_##suffix(void (*body)(type, void *), void *shared, struct chunks all)   \
	{                                                                                       \
		FOR_EACH_CHUNK(chunk, all)                                                      \
		for (uint64_t i = chunk.first, end = end_of_first(chunk); i < end; i++)         \
			body((type)i, shared);                                                  \
	}                                                                                       \
                                                                                                \
	LOOP_FUNCTION(__kmpc_distribute_static_loop_##suffix, type, type chunk)                 \
	{                                                                                       \
		(void)location;                                                                 \
		run_##suffix(body, shared, of_team((uint64_t)trips, (uint64_t)chunk));          \
	}                                                                                       \
                                                                                                \
	/* flang leaves out the barrier that ends a loop, and does not say if it has nowait. */ \
	LOOP_FUNCTION(__kmpc_for_static_loop_##suffix, type, type threads, type chunk)          \
	{                                                                                       \
		(void)threads;                                                                  \
		run_##suffix(body, shared, of_thread(0, (uint64_t)trips, (uint64_t)chunk));     \
		__kmpc_barrier(location, __kmpc_global_thread_num(location));                   \
	}                                                                                       \
                                                                                                \
	LOOP_FUNCTION(__kmpc_distribute_for_static_loop_##suffix, type, type threads,           \
		      type team_chunk, type chunk)                                              \
	{                                                                                       \
		(void)location, (void)threads;                                                  \
		FOR_EACH_CHUNK(team, of_team((uint64_t)trips, (uint64_t)team_chunk))            \
		run_##suffix(body, shared,                                                      \
			     of_thread(team.first, end_of_first(team), (uint64_t)chunk));       \
	}

LOOPS(4, int32_t)
LOOPS(4u, uint32_t)
LOOPS(8, int64_t)
LOOPS(8u, uint64_t)
