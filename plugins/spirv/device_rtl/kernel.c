/* Starts a kernel, and allocates the variables that the compiler keeps off a work-item's stack. */
#include "plugins/spirv/device_rtl/runtime.h"

enum {
	MODE_SPMD = 2,
	RUN_USER_CODE = -1,
	VARIABLE_ALIGNMENT = 16,
};

struct kernel_environment {
	uint8_t uses_state_machine, may_nest, mode;
};

ENTRY int32_t __kmpc_target_init(const struct kernel_environment *environment,
				 struct omr_spirv_scratch *given)
{
	/* Every work-item stores the same value, and no other kernel is running. */
	scratch = given;
	self()->stack_used = 0;
	self()->context = environment->mode & MODE_SPMD ? MAY_FORK : 0;
	return RUN_USER_CODE;
}

ENTRY void __kmpc_target_deinit(void)
{
}

ENTRY context __kmpc_global_thread_num(void *location)
{
	(void)location;
	return self()->context;
}

ENTRY uint32_t __kmpc_get_hardware_thread_id_in_block(void)
{
	return item_number();
}

ENTRY uint32_t __kmpc_get_hardware_num_threads_in_block(void)
{
	return item_count();
}

__attribute__((noinline)) void record_overflow(uint64_t wanted)
{
	if (wanted > scratch->stack_wanted)
		scratch->stack_wanted = wanted;
}

INLINE uint64_t padded(uint64_t size)
{
	return (size + VARIABLE_ALIGNMENT - 1) & -(uint64_t)VARIABLE_ALIGNMENT;
}

ENTRY void *__kmpc_alloc_shared(uint64_t size)
{
	return stack_push(padded(size));
}

ENTRY void __kmpc_free_shared(void *variable, uint64_t size)
{
	(void)variable;
	stack_pop(padded(size));
}
