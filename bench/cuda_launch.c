/*
 * cuda_launch CUBIN KERNEL COUNT: launches a kernel that has one word of parameters, straight
 * through NVIDIA's driver. It prints "each SECONDS", the CPU time of one launch.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/os/file.h"
#include "core/util/clock.h"
#include "plugins/cuda/driver_symbols.h"

#define DECLARE(name, suffix, parameters) static unsigned(*name) parameters; // NOLINT
OMR_CUDA_CALLS(DECLARE)

static void check(unsigned result)
{
	if (result)
		errx(1, "CUDA error %u", result);
}

static void load_driver(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW);

	if (!driver)
		errx(1, "%s", dlerror());
#define FIND(name, suffix, parameters) *(void **)&(name) = dlsym(driver, #name #suffix);
	OMR_CUDA_CALLS(FIND)
}

static double cpu_seconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return (double)omr_nanoseconds(time) / 1e9;
}

static CUfunction load_kernel(const char *path, const char *name)
{
	struct omr_error error;
	CUfunction function;
	CUcontext context;
	CUmodule module;
	char *image;

	if (!omr_file_read(path, SIZE_MAX / 2, &image, &(size_t){0}, &error) || !image)
		errx(1, "cannot read %s", path);
	check(cuInit(0));
	check(cuDevicePrimaryCtxRetain(&context, 0));
	check(cuCtxSetCurrent(context));
	check(cuModuleLoadDataEx(&module, image, 0, NULL, NULL));
	check(cuModuleGetFunction(&function, module, name));
	free(image);
	return function;
}

int main(int argc, char **argv)
{
	uint64_t parameter = UINT64_MAX;
	size_t size = sizeof(parameter), count;
	void *extra[] = {(void *)OMR_CUDA_PARAMETER_BUFFER, &parameter,
			 (void *)OMR_CUDA_PARAMETER_SIZE, &size, NULL};
	CUfunction function;
	CUstream stream;
	double start = 0;

	if (argc != 4)
		errx(2, "usage: cuda_launch CUBIN KERNEL COUNT");
	count = strtoul(argv[3], NULL, 10);
	load_driver();
	function = load_kernel(argv[1], argv[2]);
	check(cuStreamCreate(&stream, 1));
	for (size_t i = 0; i <= count; i++) {
		start = i == 1 ? cpu_seconds() : start;
		check(cuLaunchKernel(function, 1, 1, 1, 128, 1, 1, 0, stream, NULL, extra));
	}
	check(cuStreamSynchronize(stream));
	printf("each %g\n", (cpu_seconds() - start) / (double)count);
	return 0;
}
