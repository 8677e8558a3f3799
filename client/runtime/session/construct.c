#include "client/runtime/session/construct.h"

#include <stdlib.h>

#include "client/runtime/session/device_images.h"
#include "client/runtime/session/forked_child.h"
#include "core/mapping/plan.h"

/* A result that the mirror lacks. The entry may be gone when the answer comes, hence the serial. */
struct question {
	size_t result;
	uint64_t begin, serial, host;
};

struct run {
	struct omr_request exchange;
	struct omr_construct_args *job;
	struct omr_plan plan;
	Omr__Construct message;
	OMR_ARRAY(Omr__Item) items;
	OMR_ARRAY(Omr__Item *) pointers;
	OMR_ARRAY(struct question) questions;
	struct omr_error *err;
};

static bool encode(struct run *run)
{
	const omr_item_list *items = &run->job->items;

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
		if (!omr_request_label(&run->exchange, from->name, &item->name))
			return false;
		/* The mirror's entries may outlast the library that holds the text. */
		from->name = NULL;
	}
	run->message.kind = (Omr__Construct__Kind)run->job->kind;
	run->message.items = run->pointers.at;
	run->message.n_items = items->count;
	run->message.launch = run->job->launch;
	run->exchange.request.body_case = OMR__REQUEST__BODY_CONSTRUCT;
	run->exchange.request.construct = &run->message;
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

static bool answer_from_mirror(struct run *run)
{
	for (size_t i = 0; i < run->plan.results.count; i++) {
		const struct omr_mapped_address *place = &run->plan.results.at[i];
		const struct omr_entry *entry = place->entry;

		if (!omr_array_push(&run->job->results, omr_mapped_address_resolve(place),
				    run->err))
			return false;
		if (entry && !entry->device) {
			struct question question = {i, entry->host.begin, entry->serial,
						    place->host};

			run->exchange.reason = OMR_REASON_ADDRESS;
			if (!omr_array_push(&run->questions, question, run->err))
				return false;
		}
	}
	return true;
}

static bool plan(struct run *run)
{
	struct omr_request *exchange = &run->exchange;
	struct omr_table *mirror = &exchange->device->mirror;
	const struct omr_construct_args *job = run->job;
	struct omr_construct construct = {job->kind, job->items.at, job->items.count, NULL};

	if (!omr_forked_child_check(exchange->device, &construct, run->err))
		return false;
	if (!omr_plan_make(&run->plan, mirror, &construct, run->err)) {
		/* The verdict is the server's to give. */
		exchange->reason = OMR_REASON_ERROR;
		return run->err->cause != OMR_ERR_NO_MEMORY;
	}
	if (!list_spans(&run->plan.uploads, &exchange->uploads, run->err) ||
	    !list_spans(&run->plan.downloads, &exchange->downloads, run->err) ||
	    !answer_from_mirror(run))
		return false;
	omr_plan_commit(&run->plan, mirror);
	return true;
}

static bool queue(struct run *run)
{
	struct omr_request *exchange = &run->exchange;
	const struct omr_construct_args *job = run->job;
	bool ok;

	if (!omr_device_images_lock(exchange->call, exchange->device))
		return false;
	ok = (!job->launch || omr_device_images_find_kernel(exchange, job->key, job->launch)) &&
	     encode(run) && plan(run) && omr_request_queue(exchange);
	omr_session_unlock();
	return ok;
}

static bool learn_addresses(struct run *run, const Omr__Reply *reply)
{
	struct omr_client_device *device = run->exchange.device;

	if (reply->n_addresses != run->job->results.count)
		return omr_fail(run->err, OMR_ERR_INVALID,
				"server %s sent the wrong number of addresses", device->server);
	omr_session_lock();
	for (size_t i = 0; i < run->questions.count; i++) {
		const struct question *question = &run->questions.at[i];
		struct omr_entry *entry = omr_table_containing(&device->mirror, question->begin);
		uint64_t address = reply->addresses[question->result];

		run->job->results.at[question->result] = address;
		if (entry && entry->serial == question->serial)
			entry->device = address - (question->host - question->begin);
	}
	omr_session_unlock();
	return true;
}

static bool complete(struct run *run)
{
	const Omr__Reply *reply;

	if (!omr_request_send(&run->exchange) || !omr_request_receive(&run->exchange, &reply))
		return false;
	if (run->exchange.reason == OMR_REASON_ERROR) {
		omr_error_append(run->err,
				 "\nThe server saw nothing wrong, so the two disagree on the "
				 "rules; install the same omp-remote on both.");
		return false;
	}
	if (reply && run->questions.count && !learn_addresses(run, reply))
		return false;
	omr_request_finish(&run->exchange);
	return true;
}

bool omr_construct_run(struct omr_call *call, struct omr_client_device *device,
		       struct omr_construct_args *job)
{
	struct run run = {.job = job, .message = OMR__CONSTRUCT__INIT, .err = &call->err};
	bool ok;

	omr_request_init(&run.exchange, call, device);
	ok = queue(&run) && complete(&run);
	omr_plan_free(&run.plan);
	free(run.items.at);
	free(run.pointers.at);
	free(run.questions.at);
	return ok;
}
