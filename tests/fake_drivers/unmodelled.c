/*
 * Calls that stock libomptarget looks up but the tests never make it use. It
 * would ignore a driver that lacked one, and quietly run on the host.
 */
#include "tests/fake_drivers/fake_driver.h"

#define UNMODELLED(name)                                                 \
	__attribute__((visibility("default"))) int name(void);           \
	int name(void)                                                   \
	{                                                                \
		rule(false, "the fake driver does not model %s", #name); \
		return 1;                                                \
	}

#ifdef FAKE_CUDA
UNMODELLED(cuCtxEnablePeerAccess)
UNMODELLED(cuCtxGetDevice)
UNMODELLED(cuDeviceCanAccessPeer)
UNMODELLED(cuLaunchHostFunc)
UNMODELLED(cuMemAllocAsync)
UNMODELLED(cuMemAllocManaged)
UNMODELLED(cuMemFreeAsync)
UNMODELLED(cuMemcpyDtoH_v2)
UNMODELLED(cuMemcpyHtoD_v2)
UNMODELLED(cuMemcpyPeerAsync)
UNMODELLED(cuMemsetD16Async)
UNMODELLED(cuMemsetD2D16Async)
UNMODELLED(cuMemsetD2D32Async)
UNMODELLED(cuMemsetD2D8Async)
UNMODELLED(cuMemsetD32Async)
UNMODELLED(cuOccupancyMaxPotentialBlockSize)
UNMODELLED(cuStreamAddCallback)
#else
UNMODELLED(hsa_amd_memory_fill)
UNMODELLED(hsa_amd_memory_lock)
UNMODELLED(hsa_amd_memory_unlock)
UNMODELLED(hsa_executable_create)
UNMODELLED(hsa_executable_iterate_symbols)
UNMODELLED(hsa_memory_copy)
#endif
