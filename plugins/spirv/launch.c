/* Launches a kernel: sets its geometry, its parameters and the device runtime's scratch buffer. */
#include <inttypes.h>

#include "core/image/spirv/runtime_abi.h"
#include "plugins/common/geometry.h"
#include "plugins/spirv/device.h"

enum {
	MIN_SCRATCH = 8 << 20, /* a launch with few threads gives each a large share */
	DEFAULT_STACK = 1 << 10,
	DEFAULT_GENERIC_STACK = 64 << 10, /* holds what a team's threads would share */
	/* The compiler gives the size of a reduction's variables, and each piece is padded. */
	REDUCTION_PADDING = 16,
};

bool omr_spirv_pass_pointer(cl_kernel kernel, uint32_t parameter, uint64_t address,
			    struct omr_error *err)
{
	return omr_cl_check(omr_cl.SetKernelArgSVMPointer(kernel, parameter, (void *)address),
			    "pass a pointer", err);
}

static uint64_t event_time(cl_event event, cl_profiling_info which)
{
	cl_ulong nanoseconds = 0;

	omr_cl.GetEventProfilingInfo(event, which, sizeof(nanoseconds), &nanoseconds, NULL);
	return nanoseconds;
}

bool omr_spirv_run(cl_kernel kernel, size_t groups, size_t group_size, uint64_t *nanoseconds,
		   struct omr_error *err)
{
	size_t items = groups * group_size;
	cl_event event;
	bool ok;

	if (!omr_cl_check(omr_cl.EnqueueNDRangeKernel(omr_cl_device.queue, kernel, 1, NULL, &items,
						      &group_size, 0, NULL, &event),
			  "launch the kernel", err))
		return false;
	ok = omr_cl_check(omr_cl.WaitForEvents(1, &event), "finish the kernel", err);
	if (ok && nanoseconds)
		*nanoseconds += event_time(event, CL_PROFILING_COMMAND_END) -
				event_time(event, CL_PROFILING_COMMAND_START);
	omr_cl.ReleaseEvent(event);
	return ok;
}

static uint64_t scratch_for_thread(const struct omr_kernel_info *info)
{
	uint64_t stack = omr_min(omr_cl_device.settings->stack_size, omr_cl_device.info.stack_cap);

	if (!info->dynamic_stack)
		return OMR_SPIRV_THREAD_SIZE;
	if (!stack)
		stack = (info->mode == OMR_MODE_GENERIC ? DEFAULT_GENERIC_STACK : DEFAULT_STACK) +
			info->reduction_size * REDUCTION_PADDING;
	return OMR_SPIRV_THREAD_SIZE + omr_align_up(stack, OMR_SPIRV_THREAD_SIZE);
}

static bool choose_geometry(const struct omr_cl_kernel *kernel, const struct omr_launch *launch,
			    struct omr_geometry *geometry, struct omr_error *err)
{
	const struct omr_kernel_info *info = &kernel->source->info;
	struct omr_gpu_limits limits = omr_cl_device.limits;
	struct omr_launch_constraints constraints = {omr_cl_device.settings, &limits, info,
						     &kernel->needs};
	uint64_t threads, room = omr_cl_device.largest_buffer / 2 / scratch_for_thread(info);

	if (!omr_geometry_choose(&constraints, launch, geometry, err))
		return false;
	threads = geometry->threads[0];
	if (geometry->blocks[0] * threads <= room)
		return true;
	/* With fewer teams, the stacks fit in one buffer. */
	limits.max_blocks[0] = (uint32_t)omr_max(room / threads, 1);
	return omr_geometry_choose(&constraints, launch, geometry, err);
}

static bool write_scratch_header(struct omr_error *err)
{
	struct omr_spirv_scratch header = {
		.size = omr_cl_device.scratch_size,
		.device_number = omr_cl_device.settings->device_number,
		.device_count = omr_cl_device.settings->device_count,
	};

	return omr_spirv_memcpy((void *)omr_cl_device.scratch, &header, sizeof(header), err);
}

static bool reserve_scratch(uint64_t for_threads, struct omr_error *err)
{
	uint64_t size = omr_max(sizeof(struct omr_spirv_scratch) + for_threads, MIN_SCRATCH);

	if (size <= omr_cl_device.scratch_size)
		return true;
	omr_spirv_release(omr_cl_device.scratch, omr_cl_device.scratch_size);
	omr_cl_device.scratch = omr_cl_device.scratch_size = 0;
	if (!omr_spirv_allocate(size, &omr_cl_device.scratch, err)) {
		omr_error_prepend(err, "the device has no room for the threads' stacks: ");
		return false;
	}
	omr_cl_device.scratch_size = size;
	return write_scratch_header(err);
}

static bool pass_arguments(const struct omr_cl_kernel *kernel, const struct omr_launch *launch,
			   struct omr_error *err)
{
	uint32_t count = kernel->source->info.parameter_size / sizeof(uint64_t);

	if (launch->abi_version >= OMR_ABI_OF_CLANG_23)
		return omr_fail(
			err, OMR_ERR_UNSUPPORTED,
			"a SPIR-V device runs only what clang 22 builds; rebuild it with that");
	if (count != launch->argument_count + 1)
		return omr_fail(
			err, OMR_ERR_INVALID,
			"it takes %" PRIu32
			" arguments, but the launch has %zu; build the host and device code with the same clang",
			count - 1, launch->argument_count);
	for (uint32_t i = 0; i < count; i++) {
		uint64_t word = i ? launch->arguments[i - 1] : omr_cl_device.scratch;

		if (!(omr_spirv_takes_pointer(kernel->image, kernel->source, i)
			      ? omr_spirv_pass_pointer(kernel->handle, i, word, err)
			      : omr_cl_check(
					omr_cl.SetKernelArg(kernel->handle, i, sizeof(word), &word),
					"pass a value", err)))
			return false;
	}
	return true;
}

static bool check_stacks(struct omr_error *err)
{
	struct omr_spirv_scratch header;

	if (!omr_spirv_memcpy(&header, (void *)omr_cl_device.scratch, sizeof(header), err))
		return false;
	if (!header.stack_wanted)
		return true;
	if (!write_scratch_header(err))
		return false;
	return omr_fail(
		err, OMR_ERR_NO_MEMORY,
		"a thread ran out of stack, so the results are wrong; set LIBOMPTARGET_STACK_SIZE to at least %" PRIu64,
		header.stack_wanted);
}

bool omr_spirv_launch(const struct omr_launch *launch, struct omr_error *err)
{
	struct omr_cl_kernel *kernel = (struct omr_cl_kernel *)launch->kernel;
	const struct omr_kernel_info *info = &kernel->source->info;
	struct omr_geometry geometry;
	uint64_t teams, threads;

	if (!choose_geometry(kernel, launch, &geometry, err))
		return false;
	teams = geometry.blocks[0];
	threads = geometry.threads[0];
	omr_backend_log_launch(omr_cl_device.settings, launch, info->name, teams, threads,
			       omr_kernel_mode_name(info->mode));
	if (!reserve_scratch(teams * threads * scratch_for_thread(info), err) ||
	    !pass_arguments(kernel, launch, err) || !omr_spirv_expose_buffers(kernel, err) ||
	    !omr_spirv_run(kernel->handle, teams, threads, &omr_cl_device.progress.nanoseconds,
			   err) ||
	    (info->dynamic_stack && !check_stacks(err)))
		return false;
	omr_cl_device.progress.launches++;
	return true;
}
