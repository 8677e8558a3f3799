/* Serves Open: applies the session's settings and address range, and opens the device. */
#include <fnmatch.h>

#include "plugins/sanitizers.h"
#include "server/worker/requests/handlers.h"
#include "server/worker/session/address_space.h"
#include "server/worker/session/allocations.h"
#include "server/worker/session/crash.h"
#include "server/worker/session/events.h"
#include "server/worker/session/omptarget_info.h"
#include "server/worker/session/running_kernel.h"

bool omr_open_apply_settings(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Open *open = worker->request->open;
	struct omr_error failure;

	if (worker->request->body_case != OMR__REQUEST__BODY_OPEN)
		return omr_fail(err, OMR_ERR_INVALID, "the first request must open the device");
	for (size_t i = 0; i < open->n_variables; i++)
		if (fnmatch("OMP_*=*", open->variables[i], 0) != 0)
			return omr_fail(err, OMR_ERR_INVALID,
					"a device takes only OpenMP's variables");
	worker->profiling.origin = open->timed ? omr_now() : 0;
	worker->settings = (struct omr_settings){
		.device_id = worker->device_id,
		.device_number = open->device_number,
		.device_count = open->device_count,
		.stack_size = open->stack_size,
		.heap_size = open->heap_size,
		.shared_memory_size = open->shared_memory_size,
		.num_teams = open->num_teams,
		.teams_thread_limit = open->teams_thread_limit,
		.num_threads = open->num_threads,
		.thread_limit = open->thread_limit,
		.variables = open->variables,
		.variable_count = open->n_variables,
		.times_each_kernel = open->timed || worker->limits.kernel_nanoseconds,
		.is_debugged = worker->settings.is_debugged,
		.is_under_valgrind = worker->settings.is_under_valgrind,
		.memory_limit = worker->limits.memory,
		.output_limit = worker->limits.output_size,
		.log = omr_omptarget_info_log,
		.abort = omr_crash_abort,
		.printed = omr_events_printed,
		.advance = omr_running_kernel_advance,
	};
	omr_running_kernel_start(worker);
	if (worker->settings.is_debugged)
		omr_events_send_debuggee();
	/* valgrind would use gigabytes to track the reservation. */
	if (!OMR_CAN_RESERVE_ADDRESS_SPACE || worker->settings.is_under_valgrind ||
	    !open->address_range_end)
		return true;
	worker->address_range.begin = open->address_range_begin;
	worker->address_range.end = open->address_range_end;
	if (!omr_address_space_reserve(worker->address_range.begin, worker->address_range.end,
				       &failure))
		omr_allocations_warn_of_overlap(worker, failure.text);
	return true;
}

/* Waits for the workers of ended sessions to release the GPU and its memory. */
static void wait_for_release(struct omr_worker *worker)
{
	const struct omr_channel_state *state = worker->framer.channel->state;

	while (state->worker.sharing.being_released && !state->closed)
		omr_shm_sleep(&worker->shm, omr_shm_events(&worker->shm), OMR_MILLISECOND);
}

static void name_holder(const struct omr_sharing *sharing, struct omr_error *err)
{
	if (sharing->holder[0])
		omr_error_append(err, "\nIt is held by %.*s. Run again when that has ended.",
				 (int)sizeof(sharing->holder), sharing->holder);
	else
		omr_error_append(
			err,
			"\nNo session of this server holds it; `nvidia-smi` on the node names the "
			"process that does. If that is nvidia-cuda-mps-server: omp-remote does not "
			"use MPS, which lets one client's fault end the others, so the server "
			"needs a GPU that MPS does not manage.");
}

/* Tells the user of variables that only libomp could honour, and so no GPU's runtime does. */
static void warn_of_variables(const struct omr_settings *settings)
{
	for (size_t i = 0; i < settings->variable_count; i++)
		omr_omptarget_info_log(OMR_LOG_NOTICE, "device %u cannot honour %.200s",
				       settings->device_number, settings->variables[i]);
}

bool omr_serve_open(struct omr_worker *worker, struct omr_error *err)
{
	struct omr_sharing *sharing = &worker->framer.channel->state->worker.sharing;

	if (worker->is_open)
		return omr_fail(err, OMR_ERR_INVALID, "the device is open already");
	wait_for_release(worker);
	if (omr_allocations_charge_heap(worker, err) &&
	    worker->backend->open(worker->index, &worker->settings, err)) {
		sharing->opened = worker->is_open = true;
		if (worker->backend->caller_stack)
			omr_crash_watch(worker);
		else
			warn_of_variables(&worker->settings);
		return true;
	}
	if (err->cause == OMR_ERR_BUSY)
		name_holder(sharing, err);
	omr_error_prepend(err, "device %u cannot be opened: ", worker->settings.device_number);
	err->cause = OMR_ERR_FAULT;
	return false;
}
