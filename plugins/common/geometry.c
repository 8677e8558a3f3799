#include "plugins/common/geometry.h"

#include <inttypes.h>

/* A short loop is spread over more thread blocks by making them smaller, down to this size. */
enum {
	MIN_BLOCK_THREADS = 32
};

/* The lowest of several upper bounds, and what sets it. */
struct bound {
	uint64_t value;
	const char *reason;
};

/* Lowers the bound to `value` if that is less. A value of 0 means no limit. */
static void lower(struct bound *bound, uint64_t value, const char *reason)
{
	if (value && value < bound->value)
		*bound = (struct bound){value, reason};
}

static struct bound thread_bound(const struct omr_launch_constraints *constraints)
{
	struct bound bound = {constraints->limits->max_threads, "the device's limit"};

	lower(&bound, constraints->info->max_threads, "the kernel's launch bounds");
	lower(&bound, constraints->needs->max_threads, "the kernel's use of registers");
	return bound;
}

static uint32_t clamp(const struct omr_launch_constraints *constraints, uint64_t wanted,
		      struct bound bound, const char *unit)
{
	if (wanted <= bound.value)
		return (uint32_t)wanted;
	constraints->settings->log(
		OMR_LOG_LAUNCH_INFO,
		"Kernel %s gets %" PRIu64 " %s instead of %" PRIu64 " because of %s",
		constraints->info->name, bound.value, unit, wanted, bound.reason);
	return (uint32_t)bound.value;
}

/* Returns the threads that the device's variables ask for in the place of a clause, or 0. */
static uint32_t threads_by_variables(const struct omr_launch_constraints *constraints)
{
	uint32_t threads = constraints->settings->num_threads;
	uint32_t limit = constraints->settings->thread_limit;

	return limit && limit < (threads ? threads : constraints->limits->default_threads)
		       ? limit
		       : threads;
}

static uint32_t choose_threads(const struct omr_launch_constraints *constraints, uint32_t asked)
{
	const struct omr_gpu_limits *limits = constraints->limits;
	struct bound bound = thread_bound(constraints);
	uint32_t threads;

	if (!asked) {
		lower(&bound, constraints->settings->teams_thread_limit, "OMP_TEAMS_THREAD_LIMIT");
		asked = threads_by_variables(constraints);
	}
	threads = clamp(constraints,
			asked ? asked
			      : omr_max(constraints->info->min_threads, limits->default_threads),
			bound, "threads");
	/* A generic kernel's main thread has a warp to itself. */
	if (asked && constraints->info->mode == OMR_MODE_GENERIC)
		threads = (uint32_t)omr_min((uint64_t)threads + limits->warp_size, bound.value);
	return threads;
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
	return dividend / divisor + (dividend % divisor != 0);
}

static uint32_t threads_for_short_loop(uint64_t trips, uint32_t threads, uint64_t blocks)
{
	uint64_t enough = MIN_BLOCK_THREADS;

	while (enough < threads && enough < divide_up(trips, blocks))
		enough *= 2;
	return (uint32_t)omr_min(enough, threads);
}

/* Fails if `wanted` exceeds the bound. This replaces clamp() where clamping gives wrong results. */
static bool check_bound(const struct omr_launch_constraints *constraints, uint64_t wanted,
			struct bound bound, const char *unit, struct omr_error *err)
{
	if (wanted <= bound.value)
		return true;
	return omr_fail(err, OMR_ERR_UNSUPPORTED,
			"this %s kernel asks for %" PRIu64 " %s, but can have %" PRIu64
			" because of %s; ask for fewer",
			constraints->info->mode == OMR_MODE_BARE ? "bare" : "no-loop", wanted, unit,
			bound.value, bound.reason);
}

static bool choose_openmp(const struct omr_launch_constraints *constraints,
			  const struct omr_launch *launch, struct omr_geometry *geometry,
			  struct omr_error *err)
{
	const struct omr_gpu_limits *limits = constraints->limits;
	enum omr_kernel_mode mode = constraints->info->mode;
	struct bound bound = {limits->max_blocks[0], "the device's limit"};
	uint64_t trips = launch->trip_count, blocks = limits->default_blocks;
	uint32_t threads = choose_threads(constraints, launch->threads[0]);

	bound.value = omr_min(bound.value, limits->max_grid / limits->max_threads);
	if (!launch->teams[0])
		lower(&bound, constraints->settings->num_teams, "OMP_NUM_TEAMS");

	if (launch->teams[0] < 0) {
		blocks = 1;
	} else if (launch->teams[0] > 0) {
		blocks = clamp(constraints, (uint64_t)launch->teams[0], bound, "blocks");
	} else if (trips && mode == OMR_MODE_NO_LOOP) {
		blocks = divide_up(trips, threads);
		if (!check_bound(constraints, blocks, bound, "blocks", err))
			return false;
	} else if (trips && mode == OMR_MODE_SPMD) {
		if (!launch->threads[0] && !constraints->settings->num_threads)
			threads = threads_for_short_loop(trips, threads, blocks);
		blocks = omr_min(blocks, divide_up(trips, threads));
	} else if (trips) {
		blocks = omr_min(blocks, trips);
	}
	geometry->blocks[0] = (uint32_t)omr_min(blocks, bound.value);
	geometry->threads[0] = threads;
	return true;
}

/* Gives a bare kernel the exact shape that it asked for, since its code depends on the shape. */
static bool choose_bare(const struct omr_launch_constraints *constraints,
			const struct omr_launch *launch, struct omr_geometry *geometry,
			struct omr_error *err)
{
	const struct omr_gpu_limits *limits = constraints->limits;
	uint64_t block_size = 1;

	for (int i = 0; i < OMR_DIMENSIONS; i++) {
		uint32_t threads = launch->threads[i] ? launch->threads[i] : 1;
		uint32_t blocks = launch->teams[i] > 0 ? (uint32_t)launch->teams[i] : 1;
		struct bound max_threads = {limits->max_block[i], "the device's limit"};
		struct bound max_blocks = {
			omr_min(limits->max_blocks[i], limits->max_grid / threads),
			"the device's limit"};

		if (!check_bound(constraints, threads, max_threads, "threads in one dimension",
				 err) ||
		    !check_bound(constraints, blocks, max_blocks, "blocks in one dimension", err))
			return false;
		geometry->threads[i] = threads;
		geometry->blocks[i] = blocks;
		block_size *= threads;
	}
	return check_bound(constraints, block_size, thread_bound(constraints), "threads", err);
}

static bool check_size(uint64_t need, uint64_t limit, const char *what, const char *remedy,
		       struct omr_error *err)
{
	if (need <= limit)
		return true;
	return omr_fail(err, OMR_ERR_UNSUPPORTED,
			"it needs %" PRIu64 " bytes of %s, but the device's limit is %" PRIu64
			"; %s",
			need, what, limit, remedy);
}

static bool check_sizes(const struct omr_launch_constraints *constraints, uint64_t dynamic_shared,
			struct omr_error *err)
{
	const struct omr_gpu_needs *needs = constraints->needs;
	uint64_t shared;

	if (__builtin_add_overflow(dynamic_shared, needs->shared_memory, &shared))
		shared = UINT64_MAX;
	return check_size(
		       shared, constraints->limits->max_shared_memory,
		       "shared memory for each block",
		       "lower dyn_groupprivate, ompx_dyn_cgroup_mem or LIBOMPTARGET_SHARED_MEMORY_SIZE, or shrink the variables that a team shares",
		       err) &&
	       check_size(needs->scratch, needs->max_scratch, "scratch memory for each thread",
			  "move large local arrays into mapped memory", err) &&
	       check_size(constraints->info->parameter_size,
			  constraints->limits->max_parameter_size, "parameters",
			  "gather the region's variables into a struct or an array", err);
}

bool omr_geometry_choose(const struct omr_launch_constraints *constraints,
			 const struct omr_launch *launch, struct omr_geometry *out,
			 struct omr_error *err)
{
	uint64_t by_variable = launch->abi_version < OMR_ABI_OF_CLANG_23
				       ? constraints->settings->shared_memory_size
				       : 0;
	uint64_t shared = omr_max(launch->shared_memory, by_variable);
	struct omr_geometry geometry = {{1, 1, 1}, {1, 1, 1}, (uint32_t)shared};

	if (!check_sizes(constraints, shared, err) ||
	    !(constraints->info->mode == OMR_MODE_BARE
		      ? choose_bare(constraints, launch, &geometry, err)
		      : choose_openmp(constraints, launch, &geometry, err)))
		return false;
	*out = geometry;
	return true;
}
