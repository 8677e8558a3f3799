#include "client/runtime/session/construct.h"

#include <stdlib.h>

#include "client/runtime/session/device_images.h"
#include "client/runtime/session/forked_child.h"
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
		/* The mirror's entries may outlast the library that holds the text. */
		from->name = NULL;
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

static bool resolve_from_mirror(struct run *run)
{
	for (size_t i = 0; i < run->plan.results.count; i++) {
		const struct omr_mapped_address *mapped = &run->plan.results.at[i];
		const struct omr_entry *entry = mapped->entry;

		if (!omr_array_push(&run->args->results, omr_mapped_address_resolve(mapped),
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
	    !resolve_from_mirror(run))
		return false;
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

static bool complete(struct run *run)
{
	const Omr__Reply *reply;

	if (!omr_request_send(&run->request) || !omr_request_receive(&run->request, &reply))
		return false;
	if (run->request.reason == OMR_REASON_ERROR) {
		omr_error_append(run->err,
				 "\nThe server saw nothing wrong, so the two disagree on the "
				 "rules; install the same omp-remote on both.");
		return false;
	}
	if (reply && run->unknown.count && !store_addresses(run, reply))
		return false;
	omr_request_finish(&run->request);
	return true;
}

bool omr_construct_run(struct omr_call *call, struct omr_client_device *device,
		       struct omr_construct_args *args)
{
	struct run run = {.args = args, .message = OMR__CONSTRUCT__INIT, .err = &call->err};
	bool ok;

	omr_request_init(&run.request, call, device, OMR__REQUEST__BODY_CONSTRUCT, &run.message);
	ok = queue(&run) && complete(&run);
	omr_plan_free(&run.plan);
	free(run.items.at);
	free(run.pointers.at);
	free(run.unknown.at);
	return ok;
}
