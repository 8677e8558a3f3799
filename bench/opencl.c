/*
 * opencl empty|returns_int KERNELS, or opencl stream BYTES: does the work of the programs of those
 * names through OpenCL, on its first device. It prints the same lines, and checks its results too.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/programs/noise.h"
#include "core/util/clock.h"

static const char *source =
	"kernel void empty(void) {}\n"
	"kernel void next(global int *out, int i) { *out = i + 1; }\n"
	"kernel void flip(global ulong *words) { words[get_global_id(0)] ^= ~0ul; }\n";

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int status;

static void check(cl_int result)
{
	if (result != CL_SUCCESS)
		errx(1, "OpenCL error %d", result);
}

/* Returns the result of a call that has set `status`. */
static void *made(void *object)
{
	check(status);
	return object;
}

static void launch(cl_kernel kernel, size_t threads)
{
	check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, NULL, 0, NULL, NULL));
}

/* Waits for the device, and prints the time since `start`. */
static void report(const char *name, uint64_t start, size_t repeats)
{
	check(clFinish(queue));
	printf("%s %g\n", name, (double)(omr_now() - start) / 1e9 / (double)repeats);
}

static void empty(size_t kernels)
{
	cl_kernel kernel = made(clCreateKernel(program, "empty", &status));
	uint64_t start;

	launch(kernel, 1); /* the first compiles it */
	check(clFinish(queue));
	start = omr_now();
	for (size_t i = 0; i < kernels; i++)
		launch(kernel, 1);
	report("each", start, kernels);
}

static void returns_int(size_t kernels)
{
	cl_kernel kernel = made(clCreateKernel(program, "next", &status));
	cl_mem out = made(clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof(int), NULL, &status));
	uint64_t start = 0;

	check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (void *)&out));
	for (int i = -1, next; i < (int)kernels; i++) {
		start = i == 0 ? omr_now() : start;
		check(clSetKernelArg(kernel, 1, sizeof(i), &i));
		launch(kernel, 1);
		check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof(next), &next, 0, NULL,
					  NULL));
		if (next != i + 1)
			errx(1, "a kernel gave a wrong result");
	}
	report("each", start, kernels);
}

static void stream(size_t bytes)
{
	cl_kernel kernel = made(clCreateKernel(program, "flip", &status));
	size_t count = bytes / sizeof(uint64_t);
	uint64_t *words = malloc(bytes), start;
	cl_mem buffer;

	if (!words)
		errx(1, "out of memory");
	for (size_t i = 0; i < count; i++)
		words[i] = noise(1, i);
	start = omr_now();
	buffer = made(clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status));
	check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, words, 0, NULL, NULL));
	report("up", start, 1);

	check(clSetKernelArg(kernel, 0, sizeof(cl_mem), (void *)&buffer));
	launch(kernel, count);
	check(clFinish(queue));
	start = omr_now();
	check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, words, 0, NULL, NULL));
	report("down", start, 1);
	for (size_t i = 0; i < count; i++)
		if (words[i] != ~noise(1, i))
			errx(1, "word %zu came back wrong", i);
	free(words);
}

int main(int argc, char **argv)
{
	cl_platform_id platform;
	cl_device_id device;
	size_t size;

	if (argc != 3)
		errx(2, "usage: opencl empty|returns_int|stream NUMBER");
	size = strtoul(argv[2], NULL, 10);
	check(clGetPlatformIDs(1, &platform, NULL));
	check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = made(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
	queue = made(clCreateCommandQueueWithProperties(context, device, NULL, &status));
	program = made(clCreateProgramWithSource(context, 1, &source, NULL, &status));
	check(clBuildProgram(program, 1, &device, "", NULL, NULL));
	(strcmp(argv[1], "empty") == 0	  ? empty
	 : strcmp(argv[1], "stream") == 0 ? stream
					  : returns_int)(size);
	return 0;
}
