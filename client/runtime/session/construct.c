#include "client/runtime/session/construct.h"

#include <stdlib.h>

#include "client/runtime/debug/device_pointers.h"
#include "client/runtime/session/device_images.h"
#include "client/runtime/session/forked_child.h"
#include "client/runtime/stats/downloads.h"
#include "core/mapping/plan.h"

/* A result that only the server knows. `serial` shows whether the entry lasted until the reply. */
struct unknown_address {
	size_t result;
	uint64_t begin, serial, host;
};

struct run {
	struct omr_request request;
	struct omr_construct_args *args;
	struct omr_plan plan;
	Omr__Construct message;
	OMR_ARRAY(Omr__Item) items;
	OMR_ARRAY(Omr__Item *) pointers;
	OMR_ARRAY(struct unknown_address) unknown;
	OMR_ARRAY(struct omr_device_pointer) pointers_given; /* one for each result */
	struct omr_downloads downloads;
	struct omr_ompt_region region;
	struct omr_error *err;
};

static bool encode(struct run *run)
{
	const omr_item_list *items = &run->args->items;

	if (!omr_array_reserve(&run->items, items->count, run->err) ||
	    !omr_array_reserve(&run->pointers, items->count, run->err))
		return false;
	for (size_t i = 0; i < items->count; i++) {
		struct omr_item *from = &items->at[i];
		Omr__Item *item = run->pointers.at[i] = &run->items.at[i];

		*item = (Omr__Item)OMR__ITEM__INIT;
		item->flags = from->flags;
		item->base_address = from->base;
		item->begin = from->host.address;
		item->size = from->host.size;
		item->repeats = from->host.repeats;
		item->stride = from->host.stride;
		item->pointer = from->pointer;
		if (!omr_request_label(&run->request, from->name, &item->name))
			return false;
	}
	run->message.kind = (Omr__Construct__Kind)run->args->kind;
	run->message.items = run->pointers.at;
	run->message.n_items = items->count;
	run->message.launch = run->args->launch;
	return true;
}

static bool list_spans(const omr_transfer_list *transfers, omr_span_list *spans,
		       struct omr_error *err)
{
	for (size_t i = 0; i < transfers->count; i++)
		if (!omr_array_push(spans, transfers->at[i].host, err))
			return false;
	return true;
}

/* Describes the memory of a result. Its `address` is at first only the distance from that. */
static struct omr_device_pointer describe_result(const struct run *run,
						 const struct omr_mapped_address *mapped,
						 const struct omr_item *item)
{
	const struct omr_entry *entry = mapped->entry;

	if (!entry)
		return (struct omr_device_pointer){0};
	return (struct omr_device_pointer){
		entry->host.begin - mapped->host, entry->host.end - entry->host.begin,
		run->request.device->number, item->name ? item->name : entry->name,
		run->request.call->place};
}

static bool resolve_from_mirror(struct run *run)
{
	const struct omr_item *item = run->args->items.at;

	for (size_t i = 0; i < run->plan.results.count; i++, item++) {
		const struct omr_mapped_address *mapped = &run->plan.results.at[i];
		const struct omr_entry *entry = mapped->entry;

		while (!(item->flags & OMR_MAP_RETURN_PARAM))
			item++;
		if (!omr_array_push(&run->args->results, omr_mapped_address_resolve(mapped),
				    run->err) ||
		    !omr_array_push(&run->pointers_given, describe_result(run, mapped, item),
				    run->err))
			return false;
		if (entry && !entry->device) {
			struct unknown_address unknown = {i, entry->host.begin, entry->serial,
							  mapped->host};

			run->request.reason = OMR_REASON_ADDRESS;
			if (!omr_array_push(&run->unknown, unknown, run->err))
				return false;
		}
	}
	return true;
}

static uint64_t bytes_of(const omr_entry_list *entries)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < entries->count; i++)
		bytes += entries->at[i]->host.end - entries->at[i]->host.begin;
	return bytes;
}

/* Keeps what the report and an OMPT tool will need of the plan, which is about to be committed. */
static bool record_for_observers(struct run *run, const struct omr_construct *construct)
{
	struct omr_request *request = &run->request;

	if (request->device->session->stats.reporter.open &&
	    !omr_downloads_list(&run->downloads, &run->plan, construct, run->err))
		return false;
	run->message.lists_operations = omr_ompt_is_active();
	if (!run->message.lists_operations)
		return true;
	request->reason = request->reason ? request->reason : OMR_REASON_TOOL;
	return omr_operations_list(&run->plan, construct->kind, &run->region.operations, run->err);
}

static bool plan(struct run *run)
{
	struct omr_request *request = &run->request;
	struct omr_table *mirror = &request->device->mirror;
	const struct omr_construct_args *args = run->args;
	struct omr_construct construct = {args->kind, args->items.at, args->items.count, NULL};

	if (!omr_forked_child_check(request->device, &construct, run->err))
		return false;
	if (!omr_plan_make(&run->plan, mirror, &construct, run->err)) {
		/* Only the server decides that a construct fails, so send it and wait. */
		request->reason = OMR_REASON_ERROR;
		return run->err->cause != OMR_ERR_NO_MEMORY;
	}
	if (!list_spans(&run->plan.uploads, &request->uploads, run->err) ||
	    !list_spans(&run->plan.downloads, &request->downloads, run->err) ||
	    !resolve_from_mirror(run) || !record_for_observers(run, &construct))
		return false;
	omr_spares_map(&request->device->spares, &request->message,
		       bytes_of(&run->plan.allocations), bytes_of(&run->plan.releases));
	/* The mirror's entries may outlast the library that holds their names. */
	for (size_t i = 0; i < run->plan.allocations.count; i++)
		run->plan.allocations.at[i]->name = NULL;
	omr_plan_commit(&run->plan, mirror);
	return true;
}

static bool queue(struct run *run)
{
	struct omr_request *request = &run->request;
	const struct omr_construct_args *args = run->args;
	bool ok;

	if (!omr_device_images_lock(request->call, request->device))
		return false;
	ok = (!args->launch || omr_device_images_find_kernel(request, args->key, args->launch)) &&
	     encode(run) && plan(run) && omr_request_queue(request);
	omr_session_unlock();
	return ok;
}

static bool store_addresses(struct run *run, const Omr__Reply *reply)
{
	struct omr_client_device *device = run->request.device;

	if (reply->n_addresses != run->args->results.count)
		return omr_fail(run->err, OMR_ERR_INVALID,
				"server %s sent the wrong number of addresses", device->server);
	omr_session_lock();
	for (size_t i = 0; i < run->unknown.count; i++) {
		const struct unknown_address *unknown = &run->unknown.at[i];
		struct omr_entry *entry = omr_table_containing(&device->mirror, unknown->begin);
		uint64_t address = reply->addresses[unknown->result];

		run->args->results.at[unknown->result] = address;
		if (entry && entry->serial == unknown->serial)
			entry->device = address - (unknown->host - unknown->begin);
	}
	omr_session_unlock();
	return true;
}

/* Tells an OMPT tool what the device has done so far, and that any kernel is starting. */
static bool report_entering(struct run *run)
{
	omr_operation_list *operations = &run->region.operations;
	const Omr__Reply *reply;

	if (!omr_request_receive_operations(&run->request, &reply))
		return false;
	if (reply->n_addresses != operations->count)
		return omr_fail(run->err, OMR_ERR_INVALID,
				"server %s sent the wrong number of addresses",
				run->request.device->server);
	for (size_t i = 0; i < operations->count; i++)
		operations->at[i].device = reply->addresses[i];
	omr_ompt_enter(&run->region, run->args->launch);
	return true;
}

static void publish_pointers(const struct run *run)
{
	for (size_t i = 0; i < run->pointers_given.count; i++) {
		struct omr_device_pointer pointer = run->pointers_given.at[i];

		pointer.address += run->args->results.at[i];
		if (pointer.size)
			omr_device_pointers_add(&pointer);
	}
}

static bool complete(struct run *run)
{
	struct omr_request *request = &run->request;
	const Omr__Reply *reply;

	if (!omr_request_send(request))
		return false;
	omr_downloads_begin(&run->downloads, &request->downloads);
	if ((run->message.lists_operations && !report_entering(run)) ||
	    !omr_request_receive(request, &reply))
		return false;
	if (run->request.reason == OMR_REASON_ERROR) {
		omr_error_append(run->err,
				 "\nThe server saw nothing wrong, so the two disagree on the "
				 "rules; install the same omp-remote on both.");
		return false;
	}
	if (reply && run->unknown.count && !store_addresses(run, reply))
		return false;
	omr_downloads_report(&run->downloads, &request->downloads,
			     &request->device->session->stats.reporter, request->call->place);
	omr_request_finish(request);
	publish_pointers(run);
	return true;
}

bool omr_construct_run(struct omr_call *call, struct omr_client_device *device,
		       struct omr_construct_args *args)
{
	struct run run = {.args = args, .message = OMR__CONSTRUCT__INIT, .err = &call->err};
	bool ok;

	omr_request_init(&run.request, call, device, OMR__REQUEST__BODY_CONSTRUCT, &run.message);
	if (!omr_device_images_prepare_tool(call, device, &run.region))
		return false;
	if (!args->is_internal)
		omr_ompt_begin_region(&run.region, args->kind);
	ok = queue(&run) && complete(&run);
	if (ok && !args->is_internal)
		omr_ompt_end_region(&run.region, args->launch);
	omr_plan_free(&run.plan);
	free(run.items.at);
	free(run.pointers.at);
	free(run.unknown.at);
	free(run.pointers_given.at);
	free(run.downloads.variables.at);
	free(run.region.operations.at);
	return ok;
}
