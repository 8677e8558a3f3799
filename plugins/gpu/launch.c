/* Launches a kernel: chooses its geometry, and builds its parameters and launch environment. */
#include <inttypes.h>
#include <string.h>

#include "core/image/device_rtl_abi.h"
#include "plugins/gpu/device.h"
#include "plugins/gpu/pool.h"
#include "plugins/gpu/queue.h"
#include "plugins/gpu/staging.h"

#define NO_ENVIRONMENT UINT64_MAX

static OMR_ARRAY(uint64_t) parameters; /* each launch reuses this buffer */

/* Returns true if the kernel must do without its dynamic shared memory, and has said that it can.
 */
static bool falls_back(const struct omr_gpu_function *function, const struct omr_launch *launch)
{
	return launch->shared_fallback != OMR_FALLBACK_NONE &&
	       (uint64_t)launch->shared_memory + function->needs.shared_memory >
		       omr_gpu.properties.limits.max_shared_memory;
}

static bool prepare_dispatch(struct omr_gpu_function *function, struct omr_launch launch,
			     struct omr_dispatch *dispatch, struct omr_error *err)
{
	struct omr_launch_constraints constraints = {omr_gpu.settings, &omr_gpu.properties.limits,
						     function->info, &function->needs};

	if (function->info->uses_rpc)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"it calls the host through LLVM's RPC client, which omp-remote "
				"does not serve; " OMR_RPC_REMEDY);
	if (falls_back(function, &launch))
		launch.shared_memory = 0;
	*dispatch = (struct omr_dispatch){.function = function,
					  .clause_shared_memory = launch.shared_memory};
	return omr_geometry_choose(&constraints, &launch, &dispatch->geometry, err);
}

/* Copies the arguments into `parameters`, with the launch environment's address before or after. */
static bool gather_parameters(const struct omr_kernel_info *info, const struct omr_launch *launch,
			      uint64_t environment, struct omr_error *err)
{
	size_t size = launch->argument_count * sizeof(uint64_t);
	bool is_first = launch->abi_version < OMR_ABI_OF_CLANG_23;

	if (info->parameter_size != size + sizeof(uint64_t))
		return omr_fail(
			err, OMR_ERR_INVALID,
			"it takes %" PRIu32
			" bytes of parameters, but the launch has %zu; build the host and device code with the same clang",
			info->parameter_size, size + sizeof(uint64_t));
	if (!omr_array_reserve(&parameters, launch->argument_count + 1, err))
		return false;
	parameters.at[is_first ? 0 : launch->argument_count] = environment;
	if (size)
		memcpy(parameters.at + is_first, launch->arguments, size);
	return true;
}

static uint64_t product(const uint32_t sizes[OMR_DIMENSIONS])
{
	return (uint64_t)sizes[0] * sizes[1] * sizes[2];
}

/* Logs the launch. On an AMD GPU, stock libomptarget adds a line about resources. */
static void log_launch(const struct omr_launch *launch, const struct omr_dispatch *dispatch)
{
	const struct omr_kernel_info *info = dispatch->function->info;
	uint64_t blocks = product(dispatch->geometry.blocks);
	uint32_t threads = (uint32_t)product(dispatch->geometry.threads);

	omr_backend_log_launch(omr_gpu.settings, launch, info->name, blocks, threads,
			       omr_kernel_mode_name(info->mode));
	if (dispatch->function->image->kind == OMR_IMAGE_AMD)
		omr_gpu.settings->log(
			OMR_LOG_LAUNCH_INFO,
			"#Args: %zu Teams x Thrds: %4" PRIu64
			"x%4u (MaxFlatWorkGroupSize: %u) LDS Usage: %uB #SGPRs/VGPRs: %u/%u #SGPR/VGPR Spills: %u/%u Tripcount: %" PRIu64,
			launch->argument_count + 1, blocks, threads, info->max_threads,
			info->shared_memory, info->scalar_registers, info->registers,
			info->scalar_spills, info->spills, launch->trip_count);
}

/* Queues a kernel. The driver may need the pool's spare memory, to grow the threads' stacks. */
static bool submit(const struct omr_dispatch *dispatch, bool counted, struct omr_error *err)
{
	while (!omr_queue_dispatch(dispatch, counted, err))
		if (!omr_pool_reclaim(err))
			return false;
	return true;
}

/* The device memory that lasts for one launch. An address is 0 if the kernel needs none. */
struct launch_memory {
	uint64_t environment, reduction, fallback;
};

static bool allocate_array(uint64_t count, uint64_t size, uint64_t *address, struct omr_error *err)
{
	if (__builtin_mul_overflow(count, size, &size))
		size = UINT64_MAX;
	return !size || omr_pool_allocate(size, address, err);
}

static bool write_environment(const void *environment, size_t size, struct launch_memory *memory,
			      struct omr_error *err)
{
	return omr_pool_allocate(size, &memory->environment, err) &&
	       omr_staging_write(memory->environment, environment, size, err);
}

static bool prepare_until_22(const struct omr_kernel_info *info, struct launch_memory *memory,
			     struct omr_error *err)
{
	union omr_launch_environment environment = {.until_22 = {0}};

	if (!allocate_array(info->reduction_count, info->reduction_size, &memory->reduction, err))
		return false;
	environment.until_22.reduction_buffer = memory->reduction;
	return !memory->reduction ||
	       write_environment(&environment, sizeof(environment.until_22), memory, err);
}

static bool prepare_from_23(const struct omr_launch *launch, const struct omr_dispatch *dispatch,
			    struct launch_memory *memory, struct omr_error *err)
{
	enum omr_shared_fallback fallback = falls_back(dispatch->function, launch)
						    ? launch->shared_fallback
						    : OMR_FALLBACK_NONE;
	uint64_t blocks = product(dispatch->geometry.blocks);
	union omr_launch_environment environment;

	if (!allocate_array(blocks, dispatch->function->info->reduction_size, &memory->reduction,
			    err) ||
	    (fallback == OMR_FALLBACK_GLOBAL_MEMORY &&
	     !allocate_array(blocks, launch->shared_memory, &memory->fallback, err)))
		return false;
	memset(&environment, 0, sizeof(environment));
	environment.from_23.reduction_buffer = memory->reduction;
	environment.from_23.fallback_buffer = memory->fallback;
	environment.from_23.shared_memory =
		fallback == OMR_FALLBACK_NULL ? 0 : launch->shared_memory;
	environment.from_23.fallback = (uint8_t)fallback;
	return (!memory->reduction && !launch->shared_memory) ||
	       write_environment(&environment, sizeof(environment.from_23), memory, err);
}

bool omr_gpu_launch(const struct omr_launch *launch, struct omr_error *err)
{
	struct omr_gpu_function *kernel = (struct omr_gpu_function *)launch->kernel;
	struct launch_memory memory = {0};
	struct omr_dispatch dispatch;
	bool ok = prepare_dispatch(kernel, *launch, &dispatch, err) &&
		  (launch->abi_version < OMR_ABI_OF_CLANG_23
			   ? prepare_until_22(kernel->info, &memory, err)
			   : prepare_from_23(launch, &dispatch, &memory, err)) &&
		  gather_parameters(kernel->info, launch,
				    memory.environment ? memory.environment : NO_ENVIRONMENT, err);

	if (ok) {
		dispatch.parameters = parameters.at;
		log_launch(launch, &dispatch);
		ok = submit(&dispatch, true, err);
	}
	omr_pool_release(memory.environment);
	omr_pool_release(memory.reduction);
	omr_pool_release(memory.fallback);
	return ok;
}

bool omr_gpu_run_single_thread(struct omr_gpu_function *kernel, struct omr_error *err)
{
	const struct omr_launch launch = {.teams = {1}, .threads = {1}};
	struct omr_dispatch dispatch;

	if (kernel->info->parameter_size)
		return omr_fail(err, OMR_ERR_UNSUPPORTED, "the kernel %s has unexpected parameters",
				kernel->info->name);
	return prepare_dispatch(kernel, launch, &dispatch, err) && submit(&dispatch, false, err) &&
	       omr_queue_drain(err);
}
