/*
 * The `host` backend: runs clang's x86_64 offload images on the server's CPU.
 *
 * The worker's thread is the queue: each call has done its work when it returns.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/util/array.h"
#include "core/util/clock.h"
#include "core/util/units.h"
#include "plugins/host/kernel_memory.h"
#include "plugins/host/teams.h"
#include "plugins/sanitizers.h"

enum {
	STACK_CAP = 256 << 20,
	DEFAULT_STACK = 8 << 20,
	STACK_OVERHEAD = 256 << 10, /* for the frames of the worker and libomp, under a kernel's */
	HUGE_PAGE = 2 << 20,
};

static struct host_device {
	uint64_t memory, allocated;
	struct omr_progress progress;
} device;

const struct omr_settings *omr_host_settings;

static uint64_t physical_memory(void)
{
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static bool host_count(uint32_t asked, uint32_t *count, struct omr_error *err)
{
	if (!omr_openmp_find(err))
		return false;
	*count = asked ? asked : 1;
	return true;
}

static bool host_describe(uint32_t index, struct omr_device_info *info, struct omr_error *err)
{
	(void)index, (void)err;
	*info = (struct omr_device_info){
		.architecture = "x86_64",
		.memory = physical_memory(),
		.stack_cap = STACK_CAP,
		.compute_units = omr_openmp_cores(),
	};
	snprintf(info->name, sizeof(info->name), "CPU with %u cores", omr_openmp_cores());
	return true;
}

static size_t host_stack(const struct omr_settings *settings)
{
	return (settings->stack_size ? omr_min(settings->stack_size, STACK_CAP) : DEFAULT_STACK) +
	       STACK_OVERHEAD;
}

static bool host_open(uint32_t index, const struct omr_settings *settings, struct omr_error *err)
{
	(void)index;
	omr_backend_warn_of_stack(settings, STACK_CAP, "a thread of a host device has no more");
	device = (struct host_device){physical_memory(), .progress.idle = true};
	omr_host_settings = settings;
	return omr_openmp_start(settings, host_stack(settings), err);
}

/* Does nothing, as libomp cannot be stopped. */
static void host_close(void)
{
}

static void *take_memory(uint64_t size)
{
	bool large = size >= 2 * (uint64_t)HUGE_PAGE;
	void *memory;

	if (OMR_SANITIZED)
		return omr_sanitizer_map(size);
	if (posix_memalign(&memory, large ? HUGE_PAGE : OMR_BACKEND_ALIGNMENT, size))
		return NULL;
	/* Faulting in small pages would cost more than receiving the bytes does. */
	if (large)
		madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

static bool host_allocate(uint64_t size, uint64_t *address, struct omr_error *err)
{
	/* Linux would overcommit, and kill the worker when the memory came to be used. */
	void *memory = size <= device.memory - device.allocated ? take_memory(size) : NULL;

	if (!memory)
		return omr_fail(err, OMR_ERR_NO_MEMORY, "it has %s, and this program holds %s",
				omr_size_text(device.memory).text,
				omr_size_text(device.allocated).text);
	device.allocated += size;
	*address = (uintptr_t)memory;
	return true;
}

static void host_release(uint64_t address, uint64_t size)
{
	device.allocated -= size;
	if (OMR_SANITIZED)
		omr_sanitizer_unmap((char *)address, size);
	else
		free((void *)address);
}

static bool host_copy(uint64_t to, uint64_t from, uint64_t size, struct omr_error *err)
{
	(void)err;
	memmove((void *)to, (const void *)from, size);
	return true;
}

static bool host_write(uint64_t to, const void *from, size_t size, struct omr_error *err)
{
	return host_copy(to, (uintptr_t)from, size, err);
}

static bool host_read(void *to, uint64_t from, size_t size, uint64_t following,
		      struct omr_error *err)
{
	(void)following;
	return host_copy((uintptr_t)to, from, size, err);
}

static const void *host_view(uint64_t from, size_t size, uint64_t following)
{
	(void)size, (void)following;
	return (const void *)from;
}

static void call_kernel(void *launch)
{
	omr_host_kernel_call(launch);
}

static bool host_launch(const struct omr_launch *launch, struct omr_error *err)
{
	const struct omr_host_kernel *kernel = omr_host_kernel_of(launch);
	struct omr_league league;
	uint64_t start;

	if (!omr_host_kernel_check(launch, err))
		return false;
	league = omr_teams_begin(launch);
	omr_backend_log_launch(omr_host_settings, launch, kernel->name, league.teams,
			       kernel->forks ? league.threads : 1, "Generic");
	start = omr_now();
	if (kernel->is_one_team)
		omr_teams_run(call_kernel, (void *)launch);
	else
		omr_host_kernel_call(launch);
	device.progress.nanoseconds += omr_now() - start;
	device.progress.launches++;
	return true;
}

static bool host_progress(bool wait, struct omr_progress *progress, struct omr_error *err)
{
	(void)wait, (void)err;
	*progress = device.progress;
	return true;
}

/* The worker keeps the admin's variables for libomp, and for the libraries that kernels call. */
static const struct omr_sandbox_needs sandbox_needs = {
	.variables = (const char *const[]){"OMP_*", "KMP_*", "GOMP_*", "LIBOMP_*", "MKL_*",
					   "OPENBLAS_*", NULL},
};

const struct omr_backend omr_backend = {
	.sandbox_needs = &sandbox_needs,
	.count = host_count,
	.describe = host_describe,
	.caller_stack = host_stack,
	.open = host_open,
	.close = host_close,
	.load = omr_host_module_load,
	.unload = omr_host_module_unload,
	.allocate = host_allocate,
	.release = host_release,
	.owns = omr_kernel_memory_holds,
	.write = host_write,
	.read = host_read,
	.view = host_view,
	.copy = host_copy,
	.launch = host_launch,
	.progress = host_progress,
};
