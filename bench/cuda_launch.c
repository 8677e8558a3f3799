/*
 * cuda_launch CUBIN KERNEL COUNT: launches a kernel that has one word of parameters, straight
 * through NVIDIA's driver. It pauses before and after, as programs/queued.c does.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/os/file.h"
#include "plugins/cuda/driver_symbols.h"

enum {
	BURST = 256 /* launches between two rests, in which the GPU catches up */
};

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

static void launch(CUfunction function, CUstream stream, size_t count)
{
	uint64_t parameter = UINT64_MAX;
	size_t size = sizeof(parameter);
	void *extra[] = {(void *)OMR_CUDA_PARAMETER_BUFFER, &parameter,
			 (void *)OMR_CUDA_PARAMETER_SIZE, &size, NULL};

	/* Waiting for room in a full queue would count as the cost of launching. */
	for (size_t i = 1; i <= count; i++) {
		check(cuLaunchKernel(function, 1, 1, 1, 128, 1, 1, 0, stream, NULL, extra));
		if (i % BURST == 0)
			usleep(BURST * 2);
	}
	check(cuStreamSynchronize(stream));
	puts("done");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	CUfunction function;
	CUstream stream;

	if (argc != 4)
		errx(2, "usage: cuda_launch CUBIN KERNEL COUNT");
	load_driver();
	function = load_kernel(argv[1], argv[2]);
	check(cuStreamCreate(&stream, 1));
	launch(function, stream, 1);
	launch(function, stream, strtoul(argv[3], NULL, 10));
	return 0;
}
