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

static bool prepare_dispatch(const struct omr_gpu_function *function,
			     const struct omr_launch *launch, struct omr_dispatch *dispatch,
			     struct omr_error *err)
{
	struct omr_launch_constraints constraints = {omr_gpu.settings, &omr_gpu.properties.limits,
						     function->info, &function->needs};

	if (function->info->uses_rpc)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"it calls the host through LLVM's RPC client, which omp-remote "
				"does not serve; " OMR_RPC_REMEDY);
	*dispatch = (struct omr_dispatch){.function = function,
					  .clause_shared_memory = launch->shared_memory};
	return omr_geometry_choose(&constraints, launch, &dispatch->geometry, err);
}

/* Copies the arguments into `parameters`. Parameter 0 is kept for the launch environment. */
static bool gather_parameters(const struct omr_kernel_info *info, const struct omr_launch *launch,
			      struct omr_error *err)
{
	size_t size = launch->argument_count * sizeof(uint64_t);

	if (info->parameter_size != size + sizeof(uint64_t))
		return omr_fail(
			err, OMR_ERR_INVALID,
			"it takes %" PRIu32
			" bytes of parameters, but the launch has %zu; build the host and device code with the same clang",
			info->parameter_size, size + sizeof(uint64_t));
	if (!omr_array_reserve(&parameters, launch->argument_count + 1, err))
		return false;
	parameters.at[0] = NO_ENVIRONMENT;
	if (size)
		memcpy(parameters.at + 1, launch->arguments, size);
	return true;
}

/* Logs the launch. On an AMD GPU, stock libomptarget adds a line about resources. */
static void log_launch(const struct omr_launch *launch, const struct omr_dispatch *dispatch)
{
	const struct omr_kernel_info *info = dispatch->function->info;
	uint64_t blocks = 1;
	uint32_t threads = 1;

	for (int i = 0; i < OMR_DIMENSIONS; i++) {
		blocks *= dispatch->geometry.blocks[i];
		threads *= dispatch->geometry.threads[i];
	}
	omr_backend_log_launch(omr_gpu.settings, info->name, blocks, threads,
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

static bool submit_reduction(const struct omr_dispatch *dispatch, struct omr_error *err)
{
	struct omr_launch_environment environment = {0};
	uint64_t address = 0;
	bool ok = omr_pool_allocate(dispatch->function->info->reduction_size,
				    &environment.reduction_buffer, err) &&
		  omr_pool_allocate(sizeof(environment), &address, err) &&
		  omr_staging_write(address, &environment, sizeof(environment), err);

	parameters.at[0] = address;
	ok = ok && submit(dispatch, true, err);
	omr_pool_release(address);
	omr_pool_release(environment.reduction_buffer);
	return ok;
}

bool omr_gpu_launch(const struct omr_launch *launch, struct omr_error *err)
{
	const struct omr_gpu_function *kernel = (const struct omr_gpu_function *)launch->kernel;
	struct omr_dispatch dispatch;

	if (!prepare_dispatch(kernel, launch, &dispatch, err) ||
	    !gather_parameters(kernel->info, launch, err))
		return false;
	dispatch.parameters = parameters.at;
	log_launch(launch, &dispatch);
	if (dispatch.function->info->reduction_size)
		return submit_reduction(&dispatch, err);
	return submit(&dispatch, true, err);
}

bool omr_gpu_run_single_thread(const struct omr_gpu_function *kernel, struct omr_error *err)
{
	const struct omr_launch launch = {.teams = {1}, .threads = {1}};
	struct omr_dispatch dispatch;

	if (kernel->info->parameter_size)
		return omr_fail(err, OMR_ERR_UNSUPPORTED, "the kernel %s has unexpected parameters",
				kernel->info->name);
	return prepare_dispatch(kernel, &launch, &dispatch, err) && submit(&dispatch, false, err) &&
	       omr_queue_drain(err);
}
