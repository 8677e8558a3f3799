/*
 * The structures that a host shares with LLVM's device runtime, the part of OpenMP that is linked
 * into every GPU image. These are the layouts of clang 18 to 23. Pointers are device addresses.
 */
#ifndef OMR_CORE_IMAGE_DEVICE_RTL_ABI_H
#define OMR_CORE_IMAGE_DEVICE_RTL_ABI_H

#include <stdint.h>

/* These name variables in an image. The optimiser drops any that the image does not use. */
#define OMR_DEVICE_ENVIRONMENT "__omp_rtl_device_environment"
#define OMR_DEVICE_HEAP "__omp_rtl_device_memory_pool"
#define OMR_DEVICE_HEAP_TRACKER "__omp_rtl_device_memory_pool_tracker"

/* Describes a kernel. The compiler puts one in the variable KERNEL_kernel_environment. */
struct omr_kernel_environment {
	uint8_t uses_state_machine, may_nest, mode;
	int32_t min_threads, max_threads, min_teams, max_teams; /* unbounded unless positive */
	uint32_t reduction_size, reduction_count;
	uint64_t location, dynamic_environment;
};

/* From clang 23 it has no `reduction_count`, and so no padding after that. */
#define OMR_KERNEL_ENVIRONMENT_SIZE_FROM_23 40

/* Holds a launch's state, which the kernel changes. Its implicit parameter points here, or is ~0.
 */
union omr_launch_environment {
	struct {
		uint32_t teams_arrived, teams_reduced;
		uint64_t reduction_buffer;
	} until_22;
	struct {
		uint64_t reduction_buffer, fallback_buffer;
		uint32_t teams_done, shared_memory;
		uint8_t fallback;
	} from_23;
};

struct omr_device_environment {
	uint32_t debug_kind, device_count, device_number, shared_memory;
	uint64_t clock_frequency;
	uint64_t call_table, call_count; /* struct omr_indirect_call, in order of host address */
	uint64_t resident_warps;
};

struct omr_indirect_call {
	uint64_t host_address, device_address;
};

struct omr_device_heap {
	uint64_t address, size;
};

struct omr_device_heap_tracker {
	uint64_t allocations, total, smallest, largest;
};

#endif
