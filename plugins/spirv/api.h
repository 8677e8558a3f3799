/* The functions of the OpenCL loader. It is opened at run time, so servers need not have it. */
#ifndef OMR_PLUGINS_SPIRV_API_H
#define OMR_PLUGINS_SPIRV_API_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "plugins/common/dynamic_api.h"

extern const struct omr_dynamic_api omr_cl_library;

#define OMR_OPENCL_CALLS(X)                 \
	X(BuildProgram)                     \
	X(CreateCommandQueueWithProperties) \
	X(CreateContext)                    \
	X(CreateKernel)                     \
	X(CreateProgramWithIL)              \
	X(EnqueueNDRangeKernel)             \
	X(EnqueueSVMMemFill)                \
	X(EnqueueSVMMemcpy)                 \
	X(Finish)                           \
	X(GetDeviceIDs)                     \
	X(GetDeviceInfo)                    \
	X(GetEventProfilingInfo)            \
	X(GetKernelWorkGroupInfo)           \
	X(GetPlatformIDs)                   \
	X(GetProgramBuildInfo)              \
	X(ReleaseCommandQueue)              \
	X(ReleaseContext)                   \
	X(ReleaseEvent)                     \
	X(ReleaseKernel)                    \
	X(ReleaseProgram)                   \
	X(SVMAlloc)                         \
	X(SVMFree)                          \
	X(SetKernelArg)                     \
	X(SetKernelArgSVMPointer)           \
	X(SetKernelExecInfo)                \
	X(WaitForEvents)

extern struct omr_opencl {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member's name */
#define DECLARE(name) __typeof__(cl##name) *name;
	OMR_OPENCL_CALLS(DECLARE)
#undef DECLARE
} omr_cl;

/* Returns true if `status` is success. Otherwise fails with "OpenCL cannot ACTION: ...". */
bool omr_cl_check(cl_int status, const char *action, struct omr_error *err);

#endif
