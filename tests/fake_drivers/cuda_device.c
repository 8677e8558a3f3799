/* The fake libcuda: an H100's attributes, the primary context, memory and modules. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/fake_drivers/cuda_state.h"

enum {
	PROCESSORS = 132,
	THREADS_EACH = 2048,
	MAX_STACK = 523712,
};

struct CUctx_st {
	int references;
	CUdevice device;
	int lock; /* in exclusive mode */
	size_t limits[CU_LIMIT_MALLOC_HEAP_SIZE + 1];
};

struct CUmod_st {
	struct module *module;
	struct CUfunc_st *functions;
};

CUresult sticky_error;
static unsigned devices[MAX_DEVICES], device_count;
static struct CUctx_st primary = {.limits = {1024, 1 << 20, 8 << 20}};
static _Thread_local CUcontext current;

CUresult admit(const char *call)
{
	if (!rule(current && current->references, "%s without a current context", call))
		return CUDA_ERROR_INVALID_CONTEXT;
	return sticky_error ? sticky_error : injected(call);
}

CUresult cuInit(unsigned flags)
{
	if (!rule(flags == 0, "cuInit with flags"))
		return CUDA_ERROR_INVALID_VALUE;
	if (!start_as_libcuda() || !has_what_it_needs())
		return CUDA_ERROR_OPERATING_SYSTEM;
	device_count = visible_devices("CUDA_VISIBLE_DEVICES", devices);
	return device_count ? injected(__func__) : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
	*text = error == CUDA_ERROR_OUT_OF_MEMORY   ? "out of memory"
		: error == CUDA_ERROR_LAUNCH_FAILED ? "unspecified launch failure"
						    : "an error of the fake driver";
	return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
	*version = (int)setting("FAKE_VERSION", 13000);
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
	*count = (int)device_count;
	return injected(__func__);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	if (!rule((unsigned)ordinal < device_count, "no device %d, or no cuInit", ordinal))
		return CUDA_ERROR_INVALID_DEVICE;
	*device = (CUdevice)devices[ordinal];
	return injected(__func__);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
	if (!getenv("CUDA_VISIBLE_DEVICES") && device == 0)
		record("listed", json_object());
	snprintf(name, (size_t)size, "CUDA fake %d", device);
	return injected(__func__);
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
	*uuid = (CUuuid){{(char)(setting("FAKE_MIG", 0) ? INT8_MAX : device)}};
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
	*uuid = (CUuuid){{(char)device}};
	return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
	*bytes = total_memory();
	return injected(__func__);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
		[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = MAX_THREADS,
		[CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = MAX_THREADS,
		[CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = MAX_THREADS,
		[CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
		[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
		[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = UINT16_MAX,
		[CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = UINT16_MAX,
		[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = PLAIN_SHARED_MEMORY,
		[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = MAX_SHARED_MEMORY,
		[CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
		[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = PROCESSORS,
		[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = THREADS_EACH,
	};
	int architecture = 90;

	sscanf(text_setting("FAKE_ARCHITECTURE", ""), "sm_%d", &architecture);
	*value = values[attribute];
	if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
		*value = architecture / 10;
	if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
		*value = architecture % 10;
	if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE && getenv("FAKE_EXCLUSIVE"))
		*value = CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
	return injected(__func__);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
	*flags = 0;
	*active = primary.references > 0;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
	return injected(__func__);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	CUresult result = injected(__func__);

	if (result)
		return result;
	if (!may_call("FAKE_SESSION_NEEDS_CALL"))
		return CUDA_ERROR_OPERATING_SYSTEM;
	primary.lock = getenv("FAKE_EXCLUSIVE") ? lock_gpu((unsigned)device) : 0;
	if (primary.lock < 0)
		return CUDA_ERROR_DEVICE_UNAVAILABLE;
	primary.references++;
	primary.device = device;
	*context = &primary;
	record("opened", json_pack("{si si}", "device", device, "visible", device_count));
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
	if (!rule(primary.references && device == primary.device, "releasing a dead context"))
		return CUDA_ERROR_INVALID_CONTEXT;
	if (--primary.references)
		return CUDA_SUCCESS;
	record_closed();
	if (primary.lock)
		close(primary.lock);
	return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
	current = context;
	return injected(__func__);
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
	ENTER();
	*value = primary.limits[limit];
	return CUDA_SUCCESS;
}

size_t output_buffer_size(void)
{
	return primary.limits[CU_LIMIT_PRINTF_FIFO_SIZE];
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
	static const char *const names[] = {"stack", "output", "heap"};
	size_t copies = limit == CU_LIMIT_STACK_SIZE ? PROCESSORS * THREADS_EACH : 1;

	ENTER();
	if (limit == CU_LIMIT_STACK_SIZE && value > setting("FAKE_LARGEST_STACK", MAX_STACK))
		return CUDA_ERROR_INVALID_VALUE;
	if (limit == CU_LIMIT_PRINTF_FIFO_SIZE && value > setting("FAKE_LARGEST_OUTPUT", SIZE_MAX))
		return CUDA_ERROR_OUT_OF_MEMORY;
	if (limit != CU_LIMIT_PRINTF_FIFO_SIZE && value > free_memory() / copies)
		return CUDA_ERROR_OUT_OF_MEMORY;
	primary.limits[limit] = value;
	record("limit", json_pack("{ss sI}", "name", names[limit], "value", (json_int_t)value));
	return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
	ENTER();
	*available = free_memory();
	*total = total_memory();
	return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
	struct region *region;

	ENTER();
	if (!rule(size, "allocating nothing"))
		return CUDA_ERROR_INVALID_VALUE;
	region = add_region(ON_DEVICE, size);
	if (!region)
		return CUDA_ERROR_OUT_OF_MEMORY;
	*address = region->address;
	return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **memory, size_t size)
{
	ENTER();
	*memory = add_region(PINNED, size)->bytes;
	return CUDA_SUCCESS;
}

/* Queued work is left alone, so that it trips over memory that was freed too soon. */
static CUresult release(uint64_t address, enum place place)
{
	struct region *region = find_region(address, 1);

	if (!region || region->address != address || region->place != place) {
		rule(false, "freeing what was not allocated");
		return CUDA_ERROR_INVALID_VALUE;
	}
	remove_region(region);
	return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
	ENTER();
	return release(address, ON_DEVICE);
}

CUresult cuMemFreeHost(void *memory)
{
	ENTER();
	return release((uintptr_t)memory, PINNED);
}

CUresult cuModuleLoadDataEx(CUmodule *out, const void *image, unsigned option_count,
			    CUjit_option *options, void **values)
{
	struct module *module;

	ENTER();
	/* The real one crashes. */
	if (!rule(((const char *)image)[EI_ABIVERSION] < 8 ||
			  setting("FAKE_VERSION", 13000) >= 13000,
		  "a cubin of CUDA 13 on an older driver"))
		return CUDA_ERROR_INVALID_IMAGE;
	module = load_module(image, EM_CUDA);
	if (!module)
		return CUDA_ERROR_INVALID_IMAGE;
	*out = new_object(sizeof(**out));
	(*out)->module = module;
	return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
	ENTER();
	rule(!stats.kernels_queued, "unloading a module while kernels are queued");
	for (CUfunction function; (function = module->functions); free(function))
		module->functions = function->next;
	unload_module(module->module);
	delete_object(module);
	return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
	const struct region *variable = find_variable(module->module, name);

	ENTER();
	if (!variable)
		return CUDA_ERROR_NOT_FOUND;
	*address = variable->address;
	*size = variable->size;
	return CUDA_SUCCESS;
}

static bool kernel_section(CUfunction function, const char *prefix, struct omr_elf_section *section)
{
	char name[512];

	snprintf(name, sizeof(name), "%s.%s", prefix, function->name);
	return omr_elf_section_named(function->module->elf, name, section);
}

/* Apart from the product's reader on purpose: the two check each other. */
static void read_bounds(CUfunction function)
{
	struct omr_elf_section section;
	const uint16_t *word, *end;

	if (kernel_section(function, ".nv.shared", &section))
		function->shared_memory = (unsigned)section.header.sh_size;
	if (!kernel_section(function, ".nv.info", &section))
		return;
	end = (const uint16_t *)section.data->d_buf + section.data->d_size / 2;
	for (word = section.data->d_buf; word < end; word += 2) {
		if (word[0] == 0x1903)
			function->parameter_size = word[1];
		if (word[0] == 0x0504)
			function->max_threads = (unsigned)omr_min(function->max_threads, word[2]);
		if ((word[0] & 0xff) == 4)
			word += word[1] / 2;
	}
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name)
{
	struct omr_elf_symbol symbol;
	CUfunction function;

	ENTER();
	if (!omr_elf_symbol_named(module->module->elf, name, &symbol))
		return CUDA_ERROR_NOT_FOUND;
	function = zeroed(sizeof(*function));
	*function = (struct CUfunc_st){
		.module = module->module,
		.name = symbol.name,
		.max_threads = (unsigned)setting("FAKE_REGISTER_THREADS", MAX_THREADS),
		.next = module->functions,
	};
	read_bounds(function);
	function->max_dynamic_shared_memory = PLAIN_SHARED_MEMORY - function->shared_memory;
	*out = module->functions = function;
	return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
	ENTER();
	*value = 0;
	if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
		*value = (int)function->max_threads;
	if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
		*value = (int)function->shared_memory;
	if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
		*value = (int)function->max_dynamic_shared_memory;
	return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
	ENTER();
	if (!rule(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
			  (unsigned)value <= MAX_SHARED_MEMORY - function->shared_memory,
		  "function attribute %u set to %d", attribute, value))
		return CUDA_ERROR_INVALID_VALUE;
	function->max_dynamic_shared_memory = (unsigned)value;
	return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
	*size = sizeof(uint64_t);
	*offset = index * *size;
	return *offset < function->parameter_size ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
