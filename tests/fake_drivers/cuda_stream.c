/*
 * The fake libcuda: queued work. All streams share one queue, which moves only
 * when somebody waits or asks, so a buffer that is reused too soon shows.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake_drivers/cuda_state.h"

enum kind {
	COPY,
	FILL,
	KERNEL,
	WRITE_VALUE,
	EVENT,
};

struct work {
	enum kind kind;
	uint64_t to, from, size; /* FILL and WRITE_VALUE have their value in `from` */
	CUfunction function;
	void *parameters;
	json_t *geometry;
	STAILQ_ENTRY(work) link;
};

struct CUevent_st {
	uint64_t position; /* in the queue */
	uint64_t kernels;  /* queued before it */
};

static STAILQ_HEAD(, work) queue = STAILQ_HEAD_INITIALIZER(queue);
static uint64_t queued, finished, kernels;
static unsigned unprinted; /* kernels whose output is still in the GPU's buffer */

static CUresult enqueue(struct work work)
{
	struct work *entry = zeroed(sizeof(*entry));

	*entry = work;
	STAILQ_INSERT_TAIL(&queue, entry, link);
	queued++;
	return CUDA_SUCCESS;
}

static void run_next(void)
{
	struct work *work = STAILQ_FIRST(&queue);

	STAILQ_REMOVE_HEAD(&queue, link);
	if (work->kind == COPY && can_copy(work->to, work->from, work->size))
		copy_now(work->to, work->from, work->size);
	if (work->kind == FILL)
		fill_now(work->to, (uint8_t)work->from, work->size);
	if (work->kind == WRITE_VALUE && can_copy(work->to, work->to, sizeof(uint32_t)))
		copy_now(work->to, (uintptr_t)&work->from, sizeof(uint32_t));
	if (work->kind == KERNEL) {
		unprinted +=
			strstr(work->function->name, text_setting("FAKE_PRINTER", " ")) != NULL;
		if (!run_kernel(work->function->module, work->function->name, work->parameters,
				work->size, work->geometry))
			sticky_error = CUDA_ERROR_LAUNCH_FAILED;
	}
	free(work->parameters);
	free(work);
	finished++;
}

static CUresult run_until(uint64_t position)
{
	while (finished < position && !sticky_error)
		run_next();
	return sticky_error;
}

static CUresult query(uint64_t position)
{
	bool stalls =
		finished < queued && STAILQ_FIRST(&queue)->kind == KERNEL && ignores_queries();

	if (!stalls && run_until(omr_min(position, finished + 1)))
		return sticky_error;
	return finished >= position ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
	ENTER();
	*stream = new_object(1);
	return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream)
{
	ENTER();
	delete_object(stream);
	return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
	ENTER();
	return query(queued);
}

CUresult cuStreamSynchronize(CUstream stream)
{
	const char *line = text_setting("FAKE_PRINTS", "");
	CUresult result = admit(__func__);
	uint64_t lines;

	stats.synchronisations++;
	if (!result)
		result = run_until(queued);
	/* What did not fit in the buffer has been overwritten. */
	lines = omr_min(unprinted * setting("FAKE_PRINT_COUNT", 1),
			output_buffer_size() / (strlen(line) + 1));
	for (unprinted = 0; lines; lines--)
		puts(line);
	return result;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
	return admit(__func__);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value,
			      unsigned flags)
{
	ENTER();
	return enqueue((struct work){.kind = WRITE_VALUE, .to = address, .from = value});
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
	ENTER();
	*event = new_object(sizeof(**event));
	return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
	ENTER();
	delete_object(event);
	return CUDA_SUCCESS;
}

/* Stock asks for this one by its older name. */
#undef cuEventDestroy
__attribute__((visibility("default"), alias("cuEventDestroy_v2"))) CUresult cuEventDestroy(CUevent);

CUresult cuEventRecord(CUevent event, CUstream stream)
{
	ENTER();
	event->position = queued + 1;
	event->kernels = kernels;
	stats.events++;
	return enqueue((struct work){.kind = EVENT});
}

CUresult cuEventQuery(CUevent event)
{
	ENTER();
	return query(event->position);
}

CUresult cuEventSynchronize(CUevent event)
{
	ENTER();
	return run_until(setting("FAKE_RUN_AHEAD", 0) ? queued : event->position);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
	ENTER();
	if (!rule(start->position && start->position < end->position && end->position <= finished,
		  "timing events that have not passed, in order"))
		return CUDA_ERROR_NOT_READY;
	*milliseconds = (float)((end->kernels - start->kernels) *
				setting("FAKE_TIMED_MICROSECONDS", 1000)) /
			1000;
	return CUDA_SUCCESS;
}

static bool on_device(uint64_t address, uint64_t size)
{
	const struct region *region = find_region(address, size);

	return rule(region && region->place != PINNED, "a copy outside live device memory");
}

/* The driver copies pageable memory before it returns. */
static CUresult copy(uint64_t to, uint64_t from, size_t size, bool pageable)
{
	if (!pageable)
		return enqueue((struct work){.kind = COPY, .to = to, .from = from, .size = size});
	stats.pageable_copies++;
	if (!run_until(queued))
		copy_now(to, from, size);
	return sticky_error;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
	ENTER();
	return on_device(to, size)
		       ? copy(to, (uintptr_t)from, size, !find_region((uintptr_t)from, 1))
		       : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
	ENTER();
	return on_device(from, size)
		       ? copy((uintptr_t)to, from, size, !find_region((uintptr_t)to, 1))
		       : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
	ENTER();
	return on_device(to, size) && on_device(from, size) ? copy(to, from, size, false)
							    : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream)
{
	ENTER();
	return on_device(to, size)
		       ? enqueue((struct work){.kind = FILL, .to = to, .from = byte, .size = size})
		       : CUDA_ERROR_INVALID_VALUE;
}

static void *extra_value(void **extra, const void *key)
{
	for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
		if (*extra == key)
			return extra[1];
	return NULL;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks_x, unsigned blocks_y,
			unsigned blocks_z, unsigned threads_x, unsigned threads_y,
			unsigned threads_z, unsigned shared, CUstream stream, void **pointers,
			void **extra)
{
	const void *parameters = extra_value(extra, CU_LAUNCH_PARAM_BUFFER_POINTER);
	const size_t *given = extra_value(extra, CU_LAUNCH_PARAM_BUFFER_SIZE);
	uint64_t threads = (uint64_t)threads_x * threads_y * threads_z;
	struct work work = {.kind = KERNEL, .function = function, .size = given ? *given : 0};

	ENTER();
	if (!rule(threads && threads <= function->max_threads, "too many threads, or none") ||
	    !rule(blocks_x && blocks_x <= INT32_MAX && blocks_y && blocks_y <= UINT16_MAX &&
			  blocks_z && blocks_z <= UINT16_MAX,
		  "too many blocks, or none") ||
	    !rule(shared <= function->max_dynamic_shared_memory, "too much shared memory") ||
	    !rule(work.size == function->parameter_size && !pointers, "wrong parameters"))
		return CUDA_ERROR_INVALID_VALUE;

	if (work.size && parameters)
		work.parameters = memcpy(zeroed(work.size), parameters, work.size);
	work.geometry = json_pack("{s[iii] s[iii] si}", "blocks", blocks_x, blocks_y, blocks_z,
				  "threads", threads_x, threads_y, threads_z, "shared", shared);
	count_queued_kernel();
	kernels++;
	return enqueue(work);
}
