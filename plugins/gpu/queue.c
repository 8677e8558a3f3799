#include "plugins/gpu/queue.h"

#include <inttypes.h>

#include "core/util/clock.h"
#include "plugins/gpu/device.h"

#define BRIEF (100 * OMR_MICROSECOND)

struct step {
	struct omr_gpu_function *function; /* NULL for a copy */
	bool counted;
};

static struct queue {
	uint64_t submitted, finished; /* the last step submitted, and the last finished */
	struct step steps[OMR_QUEUE_DEPTH];
	uint64_t launches, nanoseconds;
	bool lost, may_have_printed;
	struct omr_error fault;
} queue;

void omr_queue_reset(void)
{
	queue = (struct queue){0};
}

uint64_t omr_queue_submitted(void)
{
	return queue.submitted;
}

bool omr_queue_is_lost(void)
{
	return queue.lost;
}

static struct step *step_at(uint64_t step)
{
	return &queue.steps[step % OMR_QUEUE_DEPTH];
}

static void count_launch(struct omr_gpu_function *function, uint64_t nanoseconds)
{
	function->is_brief = nanoseconds < BRIEF && !omr_gpu.settings->times_each_kernel;
	queue.launches++;
	queue.nanoseconds += nanoseconds;
	if (omr_gpu.settings->advance)
		omr_gpu.settings->advance(queue.launches);
}

/* Counts finished steps up to `last`. Without `wait`, stops at the first that is not done. */
static bool advance(uint64_t last, bool wait, struct omr_error *err)
{
	while (queue.finished < last) {
		uint64_t next = queue.finished + 1;
		bool done;

		if (!omr_driver_poll(next, wait, &done, err))
			return false;
		if (!done)
			break;
		if (step_at(next)->counted)
			count_launch(step_at(next)->function, omr_driver_duration(next));
		queue.finished = next;
	}
	return true;
}

static const struct omr_gpu_function *first_unfinished_kernel(void)
{
	for (uint64_t step = queue.finished + 1; step <= queue.submitted; step++)
		if (step_at(step)->function)
			return step_at(step)->function;
	return NULL;
}

static void explain_fault(struct omr_error *err)
{
	const struct omr_gpu_function *culprit = first_unfinished_kernel();

	if (omr_gpu.settings->printed("Too many arguments in kmp_invoke_microtask"))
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
	if (omr_gpu.properties.imprecise_faults)
		omr_error_append(
			err,
			"\nThis driver cannot tell which queued kernel faulted, so it may have been a later one; LIBOMPTARGET_REMOTE_WAIT=always finds it.");
}

bool omr_queue_fail(struct omr_error *err)
{
	struct omr_error repeated; /* the driver meets the fault again, and needs room to say so */

	if (!queue.lost && err->cause == OMR_ERR_FAULT) {
		advance(queue.submitted, false, &repeated);
		omr_driver_flush_output();
		explain_fault(err);
		queue.fault = *err;
		queue.lost = true;
	}
	if (queue.lost)
		*err = queue.fault;
	return false;
}

bool omr_queue_wait(uint64_t step, struct omr_error *err)
{
	return (!queue.lost && advance(step, true, err)) || omr_queue_fail(err);
}

bool omr_queue_drain(struct omr_error *err)
{
	struct omr_error fault; /* the queue needs a fault's text even if the caller does not */

	if (!omr_queue_wait(queue.submitted, err ? err : &fault))
		return false;
	omr_driver_flush_output();
	return true;
}

bool omr_queue_progress(bool wait, struct omr_progress *progress, struct omr_error *err)
{
	bool ok = (!queue.lost && advance(queue.submitted, wait, err)) || omr_queue_fail(err);

	*progress = (struct omr_progress){queue.launches, queue.nanoseconds,
					  .idle = queue.finished == queue.submitted};
	if (ok && progress->idle && queue.may_have_printed) {
		omr_driver_flush_output();
		queue.may_have_printed = false;
	}
	return ok;
}

static bool make_room(struct omr_error *err)
{
	uint64_t reach = queue.submitted + 2;

	return omr_queue_wait(reach > OMR_QUEUE_DEPTH ? reach - OMR_QUEUE_DEPTH : 0, err);
}

bool omr_queue_copy(enum omr_copy_direction direction, uint64_t to, uint64_t from, uint64_t size,
		    struct omr_error *err)
{
	if (!make_room(err) ||
	    !omr_driver_copy(queue.submitted + 1, direction, to, from, size, err))
		return omr_queue_fail(err);
	*step_at(++queue.submitted) = (struct step){0};
	return true;
}

bool omr_queue_dispatch(const struct omr_dispatch *dispatch, bool counted, struct omr_error *err)
{
	if (!make_room(err) || !omr_driver_dispatch(queue.submitted + 1, dispatch, err))
		return omr_queue_fail(err);
	*step_at(++queue.submitted) = (struct step){dispatch->function, counted};
	queue.may_have_printed |= dispatch->function->info->may_print;
	return true;
}
