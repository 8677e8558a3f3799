/*
 * The part of the CUDA driver API that the backend uses, as lists, so that it builds without the
 * toolkit. A unit test compares every line with <cuda.h>. Enumerations appear as `unsigned`, with
 * which they are compatible.
 */
#ifndef OMR_PLUGINS_CUDA_DRIVER_SYMBOLS_H
#define OMR_PLUGINS_CUDA_DRIVER_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUevent_st *CUevent;
typedef struct CUfunc_st *CUfunction;
typedef struct CUmod_st *CUmodule;
typedef struct CUstream_st *CUstream;
typedef struct CUuuid_st CUuuid;

/* clang-format off */
#define OMR_CUDA_CONSTANTS(X)                                           \
	X(CUDA_SUCCESS, 0)                                              \
	X(CUDA_ERROR_INVALID_VALUE, 1)                                  \
	X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                  \
	X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                            \
	X(CUDA_ERROR_NO_DEVICE, 100)                                    \
	X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                            \
	X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)                         \
	X(CUDA_ERROR_CONTAINED, 226)                                    \
	X(CUDA_ERROR_NOT_READY, 600)                                    \
	X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                              \
	X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                               \
	X(CUDA_ERROR_ASSERT, 710)                                       \
	X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                         \
	X(CUDA_ERROR_LAUNCH_FAILED, 719)                                \
	X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721)                           \
	X(CUDA_ERROR_NOT_SUPPORTED, 801)                                \
	X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                       \
	X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810)                        \
	X(CUDA_ERROR_EXTERNAL_DEVICE, 911)                              \
	X(CUDA_ERROR_UNKNOWN, 999)                                      \
	X(CU_COMPUTEMODE_DEFAULT, 0)                                    \
	X(CU_COMPUTEMODE_PROHIBITED, 2)                                 \
	X(CU_CTX_SCHED_BLOCKING_SYNC, 4)                                \
	X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                 \
	X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                       \
	X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                       \
	X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                       \
	X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                        \
	X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6)                        \
	X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7)                        \
	X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                            \
	X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                 \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                         \
	X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39)       \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)             \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)             \
	X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)    \
	X(CU_EVENT_BLOCKING_SYNC, 1)                                    \
	X(CU_EVENT_DISABLE_TIMING, 2)                                   \
	X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                   \
	X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                       \
	X(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                        \
	X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)           \
	X(CU_LIMIT_STACK_SIZE, 0)                                       \
	X(CU_LIMIT_PRINTF_FIFO_SIZE, 1)                                 \
	X(CU_LIMIT_MALLOC_HEAP_SIZE, 2)                                 \
	X(CU_STREAM_NON_BLOCKING, 1)

/* The keys of cuLaunchKernel's last argument. <cuda.h> has them as macros. */
enum {
	OMR_CUDA_PARAMETER_BUFFER = 1,
	OMR_CUDA_PARAMETER_SIZE = 2,
};

/* Each row has a function's name, its symbol's suffix and its parameters. All return CUresult. */
#define OMR_CUDA_CALLS(X)                                                                       \
	X(cuCtxGetLimit, , (size_t *, unsigned))                                                \
	X(cuCtxSetCurrent, , (CUcontext))                                                       \
	X(cuCtxSetLimit, , (unsigned, size_t))                                                  \
	X(cuDeviceGet, , (CUdevice *, int))                                                     \
	X(cuDeviceGetAttribute, , (int *, unsigned, CUdevice))                                  \
	X(cuDeviceGetCount, , (int *))                                                          \
	X(cuDeviceGetName, , (char *, int, CUdevice))                                           \
	X(cuDeviceGetUuid, _v2, (CUuuid *, CUdevice))                                           \
	X(cuDevicePrimaryCtxRelease, _v2, (CUdevice))                                           \
	X(cuDevicePrimaryCtxRetain, , (CUcontext *, CUdevice))                                  \
	X(cuDevicePrimaryCtxSetFlags, _v2, (CUdevice, unsigned))                                \
	X(cuDeviceTotalMem, _v2, (size_t *, CUdevice))                                          \
	X(cuDriverGetVersion, , (int *))                                                        \
	X(cuEventCreate, , (CUevent *, unsigned))                                               \
	X(cuEventDestroy, _v2, (CUevent))                                                       \
	X(cuEventElapsedTime, , (float *, CUevent, CUevent))                                    \
	X(cuEventQuery, , (CUevent))                                                            \
	X(cuEventRecord, , (CUevent, CUstream))                                                 \
	X(cuEventSynchronize, , (CUevent))                                                      \
	X(cuFuncGetAttribute, , (int *, unsigned, CUfunction))                                  \
	X(cuFuncSetAttribute, , (CUfunction, unsigned, int))                                    \
	X(cuGetErrorString, , (unsigned, const char **))                                        \
	X(cuInit, , (unsigned))                                                                 \
	X(cuLaunchKernel, , (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,      \
			     unsigned, unsigned, CUstream, void **, void **))                   \
	X(cuMemAlloc, _v2, (CUdeviceptr *, size_t))                                             \
	X(cuMemAllocHost, _v2, (void **, size_t))                                               \
	X(cuMemFree, _v2, (CUdeviceptr))                                                        \
	X(cuMemFreeHost, , (void *))                                                            \
	X(cuMemGetInfo, _v2, (size_t *, size_t *))                                              \
	X(cuMemcpyDtoDAsync, _v2, (CUdeviceptr, CUdeviceptr, size_t, CUstream))                 \
	X(cuMemcpyDtoHAsync, _v2, (void *, CUdeviceptr, size_t, CUstream))                      \
	X(cuMemcpyHtoDAsync, _v2, (CUdeviceptr, const void *, size_t, CUstream))                \
	X(cuMemsetD8Async, , (CUdeviceptr, unsigned char, size_t, CUstream))                    \
	X(cuModuleGetFunction, , (CUfunction *, CUmodule, const char *))                        \
	X(cuModuleGetGlobal, _v2, (CUdeviceptr *, size_t *, CUmodule, const char *))            \
	X(cuModuleLoadDataEx, , (CUmodule *, const void *, unsigned, unsigned *, void **))      \
	X(cuModuleUnload, , (CUmodule))                                                         \
	X(cuStreamCreate, , (CUstream *, unsigned))                                             \
	X(cuStreamDestroy, _v2, (CUstream))                                                     \
	X(cuStreamSynchronize, , (CUstream))                                                    \
	X(cuStreamWriteValue32, _v2, (CUstream, CUdeviceptr, uint32_t, unsigned))
/* clang-format on */

#endif
