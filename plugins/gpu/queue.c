#include "plugins/gpu/queue.h"

#include <inttypes.h>

static struct omr_queue_step *step_at(struct omr_queue *queue, uint64_t step)
{
	return &queue->steps[step % OMR_QUEUE_DEPTH];
}

/* Counts finished steps up to `last`. Without `wait`, stops at the first that is not done. */
static bool advance(struct omr_queue *queue, uint64_t last, bool wait, struct omr_error *err)
{
	while (queue->finished < last) {
		uint64_t next = queue->finished + 1;
		bool done;

		if (!omr_driver_poll(queue->driver, next, wait, &done, err))
			return false;
		if (!done)
			break;
		if (step_at(queue, next)->counted) {
			queue->launches++;
			queue->nanoseconds += omr_driver_duration(queue->driver, next);
			if (queue->settings->advance)
				queue->settings->advance(queue->launches);
		}
		queue->finished = next;
	}
	return true;
}

static const struct omr_gpu_function *first_unfinished_kernel(struct omr_queue *queue)
{
	for (uint64_t step = queue->finished + 1; step <= queue->submitted; step++)
		if (step_at(queue, step)->function)
			return step_at(queue, step)->function;
	return NULL;
}

static void explain_fault(struct omr_queue *queue, struct omr_error *err)
{
	const struct omr_gpu_function *culprit = first_unfinished_kernel(queue);

	if (queue->settings->printed("Too many arguments in kmp_invoke_microtask"))
		omr_error_set(
			err, OMR_ERR_FAULT,
			"a parallel region uses more than 64 variables from outside it, which is the limit of LLVM's device runtime inside the program; gather them into a struct or an array");
	else if (culprit && culprit->info->dynamic_stack)
		omr_error_append(
			err,
			"\nThe kernel recurses or calls through pointers, and may have overflowed its stack of %" PRIu32
			" bytes for each thread; try a larger LIBOMPTARGET_STACK_SIZE.",
			culprit->needs.stack);
	if (culprit && culprit->image->kind == OMR_IMAGE_AMD && culprit->image->has_rpc_client)
		omr_error_append(err, "\nThe kernel may have used LLVM's RPC client, which nothing "
				      "serves; " OMR_RPC_REMEDY ".");
	if (queue->imprecise_faults)
		omr_error_append(
			err,
			"\nThis driver cannot tell which queued kernel faulted, so it may have been a later one; LIBOMPTARGET_REMOTE_WAIT=always finds it.");
}

bool omr_queue_fail(struct omr_queue *queue, struct omr_error *err)
{
	struct omr_error ignored;

	if (!queue->lost && err->cause == OMR_ERR_FAULT) {
		advance(queue, queue->submitted, false, &ignored);
		omr_driver_flush_output(queue->driver);
		explain_fault(queue, err);
		queue->fault = *err;
		queue->lost = true;
	}
	if (queue->lost)
		*err = queue->fault;
	return false;
}

bool omr_queue_wait(struct omr_queue *queue, uint64_t step, struct omr_error *err)
{
	return (!queue->lost && advance(queue, step, true, err)) || omr_queue_fail(queue, err);
}

bool omr_queue_poll(struct omr_queue *queue, struct omr_error *err)
{
	return (!queue->lost && advance(queue, queue->submitted, false, err)) ||
	       omr_queue_fail(queue, err);
}

bool omr_queue_drain(struct omr_queue *queue, struct omr_error *err)
{
	if (!omr_queue_wait(queue, queue->submitted, err))
		return false;
	omr_driver_flush_output(queue->driver);
	return true;
}

static bool make_room(struct omr_queue *queue, struct omr_error *err)
{
	uint64_t reach = queue->submitted + 2;

	return omr_queue_wait(queue, reach > OMR_QUEUE_DEPTH ? reach - OMR_QUEUE_DEPTH : 0, err);
}

bool omr_queue_copy(struct omr_queue *queue, enum omr_copy_direction direction, uint64_t to,
		    uint64_t from, uint64_t size, struct omr_error *err)
{
	if (!make_room(queue, err) ||
	    !omr_driver_copy(queue->driver, queue->submitted + 1, direction, to, from, size, err))
		return omr_queue_fail(queue, err);
	*step_at(queue, ++queue->submitted) = (struct omr_queue_step){0};
	return true;
}

bool omr_queue_dispatch(struct omr_queue *queue, const struct omr_dispatch *dispatch, bool counted,
			struct omr_error *err)
{
	if (!make_room(queue, err) ||
	    !omr_driver_dispatch(queue->driver, queue->submitted + 1, dispatch, err))
		return omr_queue_fail(queue, err);
	*step_at(queue, ++queue->submitted) = (struct omr_queue_step){dispatch->function, counted};
	return true;
}
