/* What the parts of the fake libcuda share. */
#ifndef OMR_TESTS_FAKE_DRIVERS_CUDA_STATE_H
#define OMR_TESTS_FAKE_DRIVERS_CUDA_STATE_H

#pragma GCC visibility push(default)
#include <cuda.h>
/* The driver still has the symbols that CUDA 13's header renames. */
#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device);
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
#pragma GCC visibility pop

#include "tests/fake_drivers/fake_driver.h"

enum {
	MAX_THREADS = 1024,
	PLAIN_SHARED_MEMORY = 48 * 1024,
	MAX_SHARED_MEMORY = 227 * 1024,
};

struct CUfunc_st {
	const struct module *module;
	const char *name;
	unsigned max_threads, parameter_size, shared_memory, max_dynamic_shared_memory;
	struct CUfunc_st *next;
};

/* Once set, every call in the context fails with it. */
extern CUresult sticky_error;

size_t output_buffer_size(void);

/* What a call must return at once, if anything. */
CUresult admit(const char *call);
#define ENTER()                                     \
	do {                                        \
		CUresult refusal = admit(__func__); \
		if (refusal)                        \
			return refusal;             \
	} while (0)

#endif
