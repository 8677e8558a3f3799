/* Serves a construct: the worker makes its own plan, and carries it out on the device. */
#include <inttypes.h>

#include "core/mapping/operations.h"
#include "core/util/source_location.h"
#include "server/worker/requests/handlers.h"
#include "server/worker/session/allocations.h"
#include "server/worker/session/omptarget_info.h"
#include "server/worker/session/pending_launches.h"

OMR_SAME_AS_WIRE(OMR_CONSTRUCT_TARGET, OMR__CONSTRUCT__KIND__TARGET);
OMR_SAME_AS_WIRE(OMR_CONSTRUCT_ENTER, OMR__CONSTRUCT__KIND__ENTER);
OMR_SAME_AS_WIRE(OMR_CONSTRUCT_EXIT, OMR__CONSTRUCT__KIND__EXIT);
OMR_SAME_AS_WIRE(OMR_CONSTRUCT_UPDATE, OMR__CONSTRUCT__KIND__UPDATE);

static bool decode(struct omr_worker *worker, const Omr__Construct *message,
		   struct omr_construct *construct, struct omr_error *err)
{
	worker->items.count = 0;
	if (omr_exceeds(message->n_items, worker->limits.map_items))
		return omr_worker_refuse(
			worker, err, OMR_ERR_UNSUPPORTED,
			"the construct has %zu map items, and the server's --max-map-items is %" PRIu64
			"; map them in several constructs",
			message->n_items, worker->limits.map_items);
	if (!omr_array_reserve(&worker->items, message->n_items, err))
		return false;
	for (size_t i = 0; i < message->n_items; i++) {
		const Omr__Item *from = message->items[i];
		struct omr_item *item = &worker->items.at[i];

		*item = (struct omr_item){
			.flags = from->flags,
			.base = from->base_address,
			.host = {from->begin, from->size, from->repeats, from->stride},
			.pointer = from->pointer,
		};
		if (!omr_worker_label(worker, from->name, &item->name, err))
			return false;
	}
	*construct = (struct omr_construct){(enum omr_construct_kind)message->kind,
					    worker->items.at, message->n_items, worker->location};
	return true;
}

static bool decode_launch(const Omr__Launch *message, struct omr_launch *launch,
			  struct omr_error *err)
{
	if (message->n_teams > 3 || message->n_threads > 3)
		return omr_fail(err, OMR_ERR_INVALID, "a launch has more than three dimensions");
	if (message->abi_version < 1 ||
	    (message->abi_version > 3 && message->abi_version != OMR_ABI_OF_CLANG_23))
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"this server does not know version %u of the kernel arguments; "
				"upgrade it",
				message->abi_version);
	if (message->shared_fallback > OMR_FALLBACK_GLOBAL_MEMORY)
		return omr_fail(err, OMR_ERR_INVALID, "a launch has an unknown fallback");
	*launch = (struct omr_launch){
		.abi_version = message->abi_version,
		.trip_count = message->trip_count,
		.shared_memory = message->shared_memory,
		.shared_fallback = message->shared_fallback,
	};
	for (size_t i = 0; i < message->n_teams; i++)
		launch->teams[i] = message->teams[i];
	for (size_t i = 0; i < message->n_threads; i++)
		launch->threads[i] = message->threads[i];
	return true;
}

static bool fail_out_of_memory(const struct omr_worker *worker, const struct omr_entry *entry,
			       struct omr_error *err)
{
	struct omr_short_string name = omr_source_expression(entry->name);
	uint64_t size = entry->host.end - entry->host.begin;

	if (err->cause != OMR_ERR_NO_MEMORY)
		return false;
	omr_error_prepend(err, "device %u is out of memory for %s%s%s (%" PRIu64 " bytes): ",
			  worker->settings.device_number, name.text[0] ? "'" : "a variable",
			  name.text, name.text[0] ? "'" : "", size);
	omr_error_append(err, "\nMap less at a time, or use a device with more memory.");
	return false;
}

static bool allocate(struct omr_worker *worker, struct omr_error *err)
{
	const omr_entry_list *entries = &worker->plan.allocations;

	for (size_t i = 0; i < entries->count; i++)
		if (!omr_allocations_create_for_entry(worker, entries->at[i], err))
			return fail_out_of_memory(worker, entries->at[i], err);
	return true;
}

static void release(struct omr_worker *worker, const omr_entry_list *entries)
{
	for (size_t i = 0; i < entries->count; i++)
		omr_allocations_release(worker, entries->at[i]->device, OMR_OWNER_ENTRY);
}

/* Fails if the entry is an association whose device memory has since been freed. */
static bool check_associated(const struct omr_worker *worker, const struct omr_entry *entry,
			     const struct omr_span *device, struct omr_error *err)
{
	return entry->origin != OMR_ORIGIN_ASSOCIATED || omr_allocations_check(worker, device, err);
}

static bool translate(struct omr_worker *worker, const omr_transfer_list *transfers,
		      struct omr_error *err)
{
	worker->spans.count = 0;
	for (size_t i = 0; i < transfers->count; i++) {
		const struct omr_transfer *transfer = &transfers->at[i];
		struct omr_span device = transfer->host;

		device.address = omr_entry_translate(transfer->entry, device.address);
		if (!check_associated(worker, transfer->entry, &device, err) ||
		    !omr_array_push(&worker->spans, device, err))
			return false;
	}
	return true;
}

static bool upload(struct omr_worker *worker, struct omr_error *err)
{
	return translate(worker, &worker->plan.uploads, err) && omr_worker_upload(worker, err);
}

static bool write_pointers(struct omr_worker *worker, struct omr_error *err)
{
	for (size_t i = 0; i < worker->plan.pointer_writes.count; i++) {
		const struct omr_pointer_write *write = &worker->plan.pointer_writes.at[i];
		uint64_t value = omr_mapped_address_resolve(&write->value);
		struct omr_span at = {omr_mapped_address_resolve(&write->pointer),
				      .size = sizeof(value)};

		if (!check_associated(worker, write->pointer.entry, &at, err) ||
		    !worker->backend->write(at.address, &value, sizeof(value), err))
			return false;
	}
	return true;
}

static bool resolve(const omr_mapped_address_list *addresses, omr_word_list *words,
		    struct omr_error *err)
{
	words->count = 0;
	for (size_t i = 0; i < addresses->count; i++)
		if (!omr_array_push(words, omr_mapped_address_resolve(&addresses->at[i]), err))
			return false;
	return true;
}

static bool run(struct omr_worker *worker, const struct omr_symbol *kernel,
		struct omr_launch *launch, struct omr_error *err)
{
	if (!resolve(&worker->plan.arguments, &worker->arguments, err))
		return false;
	launch->arguments = worker->arguments.at;
	launch->argument_count = worker->arguments.count;
	return omr_pending_launches_start(worker, kernel, launch, err);
}

static bool download(struct omr_worker *worker, struct omr_error *err)
{
	return worker->plan.downloads.count == 0 ||
	       (translate(worker, &worker->plan.downloads, err) &&
		omr_worker_download(worker, err));
}

/* Sends the device addresses of the plan's operations, if the client has asked for them. */
static bool list_operations(struct omr_worker *worker, enum omr_construct_kind kind,
			    struct omr_error *err)
{
	Omr__Reply reply = OMR__REPLY__INIT;
	omr_operation_list operations = {0};
	bool ok;

	if (!worker->request->construct->lists_operations)
		return true;
	ok = omr_operations_list(&worker->plan, kind, &operations, err);
	for (size_t i = 0; ok && i < operations.count; i++)
		ok = omr_array_push(&worker->addresses, operations.at[i].device, err);
	free(operations.at);
	reply.id = worker->request->id;
	reply.addresses = worker->addresses.at;
	reply.n_addresses = worker->addresses.count;
	ok = ok && omr_framer_send_message(&worker->framer, OMR_FRAME_RECORD, &reply.base, err);
	omr_shm_wake_relay(&worker->shm, true);
	return ok;
}

static bool carry_out(struct omr_worker *worker, const struct omr_construct *construct,
		      const struct omr_symbol *kernel, struct omr_launch *launch,
		      struct omr_error *err)
{
	const struct omr_plan *plan = &worker->plan;

	if (!omr_worker_expect(worker, plan->upload_size,
			       plan->download_size || worker->request->construct->lists_operations,
			       err) ||
	    !allocate(worker, err))
		return false;
	omr_omptarget_info_entering(plan, construct);
	if (!upload(worker, err) || !write_pointers(worker, err) ||
	    !list_operations(worker, construct->kind, err) ||
	    (kernel && !run(worker, kernel, launch, err)) ||
	    !resolve(&plan->results, &worker->addresses, err) || !download(worker, err))
		return false;
	omr_omptarget_info_leaving(plan, construct);
	return true;
}

static bool serve(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Construct *message = worker->request->construct;
	const struct omr_symbol *kernel = NULL;
	struct omr_construct construct;
	struct omr_launch launch;

	if ((message->kind == OMR__CONSTRUCT__KIND__TARGET) != (message->launch != NULL))
		return omr_fail(err, OMR_ERR_INVALID,
				"a target construct, and no other, has a launch");
	if (!decode(worker, message, &construct, err) ||
	    (message->launch && (!omr_images_find_kernel(worker, message->launch, &kernel, err) ||
				 !decode_launch(message->launch, &launch, err))))
		return false;
	omr_omptarget_info_construct(&construct);
	if (!omr_plan_make(&worker->plan, &worker->table, &construct, err))
		return false;

	if (!carry_out(worker, &construct, kernel, &launch, err)) {
		release(worker, &worker->plan.allocations);
		omr_plan_abandon(&worker->plan, &worker->table);
		return false;
	}
	release(worker, &worker->plan.releases);
	omr_plan_commit(&worker->plan, &worker->table);
	return true;
}

bool omr_serve_construct(struct omr_worker *worker, struct omr_error *err)
{
	bool ok = serve(worker, err);

	omr_omptarget_info_table(worker);
	return ok;
}
