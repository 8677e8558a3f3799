/*
 * Allocates and copies device memory. Buffers are coarse-grained shared virtual memory, so their
 * addresses are real pointers. A program's variables are in no buffer: only its kernels reach them.
 */
#include <stdlib.h>

#include "core/util/units.h"
#include "plugins/spirv/device.h"

/* A driver may compile a kernel for each work-group size, so copies use only this size and 1. */
enum {
	COPY_GROUP = 256
};

/* Zeroes new memory, which may hold another user's data. */
static bool clear(void *memory, uint64_t size, struct omr_error *err)
{
	static const char zeros[OMR_BACKEND_ALIGNMENT];

	return omr_cl_check(omr_cl.EnqueueSVMMemFill(omr_cl_device.queue, memory, zeros,
						     sizeof(zeros), size, 0, NULL, NULL),
			    "clear memory", err) &&
	       omr_cl_check(omr_cl.Finish(omr_cl_device.queue), "clear memory", err);
}

bool omr_spirv_allocate(uint64_t size, uint64_t *address, struct omr_error *err)
{
	uint64_t padded = omr_align_up(size, OMR_BACKEND_ALIGNMENT);
	struct omr_range *buffer;
	void *memory = NULL;

	if (size <= omr_min(omr_cl_device.largest_buffer,
			    omr_cl_device.info.memory - omr_cl_device.allocated))
		memory = omr_cl.SVMAlloc(omr_cl_device.context, CL_MEM_READ_WRITE, padded,
					 OMR_BACKEND_ALIGNMENT);
	if (!memory)
		return omr_fail(err, OMR_ERR_NO_MEMORY,
				"it has %s, at most %s in one piece, and this program holds %s",
				omr_size_text(omr_cl_device.info.memory).text,
				omr_size_text(omr_cl_device.largest_buffer).text,
				omr_size_text(omr_cl_device.allocated).text);
	buffer = malloc(sizeof(*buffer));
	if (!(buffer ? clear(memory, padded, err) : omr_fail_memory(err))) {
		omr_cl.SVMFree(omr_cl_device.context, memory);
		free(buffer);
		return false;
	}
	*buffer = (struct omr_range){.begin = (uintptr_t)memory, .end = (uintptr_t)memory + size};
	omr_ranges_insert(&omr_cl_device.buffers, buffer);
	omr_cl_device.allocated += size;
	omr_cl_device.generation++;
	*address = (uintptr_t)memory;
	return true;
}

void omr_spirv_release(uint64_t address, uint64_t size)
{
	struct omr_range *buffer = omr_ranges_containing(&omr_cl_device.buffers, address);

	if (!buffer)
		return;
	omr_ranges_remove(&omr_cl_device.buffers, buffer);
	free(buffer);
	omr_cl.SVMFree(omr_cl_device.context, (void *)address);
	omr_cl_device.allocated -= size;
	omr_cl_device.generation++;
}

bool omr_spirv_expose_buffers(struct omr_cl_kernel *kernel, struct omr_error *err)
{
	if (kernel->generation == omr_cl_device.generation)
		return true;
	omr_cl_device.listed.count = 0;
	for (struct omr_range *buffer = omr_ranges_from(&omr_cl_device.buffers, 0); buffer;
	     buffer = omr_ranges_next(buffer))
		if (!omr_array_push(&omr_cl_device.listed, (void *)buffer->begin, err))
			return false;
	if (!omr_cl_check(omr_cl.SetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
						   omr_cl_device.listed.count * sizeof(void *),
						   omr_cl_device.listed.at),
			  "share the buffers with the kernel", err))
		return false;
	kernel->generation = omr_cl_device.generation;
	return true;
}

bool omr_spirv_memcpy(void *to, const void *from, size_t size, struct omr_error *err)
{
	return omr_cl_check(omr_cl.EnqueueSVMMemcpy(omr_cl_device.queue, CL_TRUE, to, from, size, 0,
						    NULL, NULL),
			    "copy memory", err);
}

/* Returns the module that has a variable at that address, or NULL. */
static const struct omr_cl_module *owner(uint64_t address)
{
	struct omr_range *range = omr_ranges_containing(&omr_cl_device.variables, address);

	return range ? OMR_CONTAINER(range, struct omr_cl_variable, range)->module : NULL;
}

static bool copy_in_groups(cl_kernel kernel, uint64_t to, uint64_t from, size_t groups,
			   size_t group_size, struct omr_error *err)
{
	return !groups || (omr_spirv_pass_pointer(kernel, 0, to, err) &&
			   omr_spirv_pass_pointer(kernel, 1, from, err) &&
			   omr_spirv_run(kernel, groups, group_size, NULL, err));
}

/* Copies between a variable of `module` and a buffer; or, if it is NULL, between non-variables. */
static bool copy_direct(const struct omr_cl_module *module, uint64_t to, uint64_t from,
			uint64_t size, struct omr_error *err)
{
	uint64_t group = omr_min(COPY_GROUP, omr_cl_device.limits.max_threads),
		 bulk = size - size % group;

	if (!module)
		return omr_spirv_memcpy((void *)to, (const void *)from, size, err);
	return copy_in_groups(module->copy, to, from, size / group, group, err) &&
	       copy_in_groups(module->copy, to + bulk, from + bulk, size - bulk, 1, err);
}

static bool transfer(uint64_t to, const struct omr_cl_module *to_owner, uint64_t from,
		     const struct omr_cl_module *from_owner, uint64_t size, struct omr_error *err)
{
	uint64_t temporary;
	bool ok;

	if (!size)
		return true;
	if (!to_owner && !from_owner)
		return copy_direct(NULL, to, from, size, err);
	if (!omr_spirv_allocate(size, &temporary, err))
		return false;
	ok = copy_direct(from_owner, temporary, from, size, err) &&
	     copy_direct(to_owner, to, temporary, size, err);
	omr_spirv_release(temporary, size);
	return ok;
}

bool omr_spirv_write(uint64_t to, const void *from, size_t size, struct omr_error *err)
{
	return transfer(to, owner(to), (uintptr_t)from, NULL, size, err);
}

bool omr_spirv_read(void *to, uint64_t from, size_t size, uint64_t following, struct omr_error *err)
{
	(void)following;
	return transfer((uintptr_t)to, NULL, from, owner(from), size, err);
}

bool omr_spirv_copy(uint64_t to, uint64_t from, uint64_t size, struct omr_error *err)
{
	return transfer(to, owner(to), from, owner(from), size, err);
}
