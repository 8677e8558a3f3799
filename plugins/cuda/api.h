/* The functions of the CUDA driver. They are usable once omr_driver_count() has loaded it. */
#ifndef OMR_PLUGINS_CUDA_API_H
#define OMR_PLUGINS_CUDA_API_H

#include "plugins/common/dynamic_api.h"
#include "plugins/cuda/driver_symbols.h"

struct CUuuid_st {
	char bytes[16];
};

extern const struct omr_dynamic_api omr_cuda_library;

#define OMR_CUDA_ENUMERATOR(name, value) name = (value),
enum {
	OMR_CUDA_CONSTANTS(OMR_CUDA_ENUMERATOR)
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define OMR_CUDA_POINTER(name, suffix, parameters) unsigned(*name) parameters;
extern struct omr_cuda_api {
	OMR_CUDA_CALLS(OMR_CUDA_POINTER)
	/* The older cuDeviceGetUuid, which knows nothing of MIG instances. */
	unsigned (*get_uuid_of_whole_gpu)(CUuuid *, CUdevice);
} omr_cuda;

/* Calls the driver, and is true on success. Otherwise `err` names the call and the reason. */
#define CUDA(err, call, ...) omr_cuda_check(omr_cuda.call(__VA_ARGS__), #call, err)

bool omr_cuda_check(unsigned result, const char *call, struct omr_error *err);

#endif
