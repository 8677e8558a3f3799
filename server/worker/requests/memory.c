/* Serves the omp_target_* routines. Their requests name device addresses, so each is checked. */
#include <inttypes.h>
#include <string.h>

#include "proto/constants.h"
#include "server/worker/requests/handlers.h"
#include "server/worker/session/allocations.h"
#include "server/worker/session/omptarget_info.h"

bool omr_serve_allocate(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Allocate *message = worker->request->allocate;
	uint64_t spare_size = worker->limits.memory ? message->size : message->spare_size;
	uint64_t address = 0;

	if (message->spare)
		return omr_allocations_use_spare(worker, message->spare, message->size, err);
	if (!omr_worker_expect(worker, 0, true, err) ||
	    (message->size && !omr_allocations_create(worker, message->size, &address, err) &&
	     err->cause != OMR_ERR_NO_MEMORY) ||
	    !omr_array_reserve(&worker->addresses, 1 + OMR_MAX_NEW_SPARES, err))
		return false;
	do
		worker->addresses.at[worker->addresses.count++] = address;
	while (address &&
	       worker->addresses.count <= omr_min(message->spare_count, OMR_MAX_NEW_SPARES) &&
	       omr_allocations_create_spare(worker, spare_size, &address));
	return true;
}

bool omr_serve_release(struct omr_worker *worker, struct omr_error *err)
{
	uint64_t address = worker->request->release->address;

	if (!(worker->request->release->keeps
		      ? omr_allocations_keep_as_spare(worker, address)
		      : omr_allocations_release(worker, address, OMR_OWNER_PROGRAM)))
		return omr_fail(
			err, OMR_ERR_INVALID,
			"unknown device address 0x%016" PRIx64
			": omp_target_alloc never gave it on device %u, or it has been freed",
			address, worker->settings.device_number);
	return true;
}

bool omr_memory_add_spans(struct omr_worker *worker, Omr__Span *const *spans, size_t count,
			  uint64_t *bytes, struct omr_error *err)
{
	*bytes = 0;
	for (size_t i = 0; i < count; i++) {
		struct omr_span span = {spans[i]->address, spans[i]->size, spans[i]->repeats,
					spans[i]->stride};

		if (!omr_allocations_check(worker, &span, err) ||
		    !omr_array_push(&worker->spans, span, err))
			return false;
		*bytes += omr_span_bytes(&span);
	}
	return true;
}

bool omr_serve_write(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Access *access = worker->request->write;
	uint64_t bytes;

	return omr_memory_add_spans(worker, access->spans, access->n_spans, &bytes, err) &&
	       omr_worker_expect(worker, bytes, false, err) && omr_worker_upload(worker, err);
}

bool omr_serve_read(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Access *access = worker->request->read;
	uint64_t bytes;

	return omr_memory_add_spans(worker, access->spans, access->n_spans, &bytes, err) &&
	       omr_worker_download(worker, err);
}

static bool copy_span(struct omr_worker *worker, const struct omr_span *to,
		      const struct omr_span *from, struct omr_error *err)
{
	for (uint64_t run = 0; to->size && run <= to->repeats; run++)
		if (!worker->backend->copy(to->address + run * to->stride,
					   from->address + run * from->stride, to->size, err))
			return false;
	return true;
}

static bool has_equal_shapes(const Omr__Copy *copy)
{
	if (copy->n_to != copy->n_from)
		return false;
	for (size_t i = 0; i < copy->n_to; i++)
		if (copy->to[i]->size != copy->from[i]->size ||
		    copy->to[i]->repeats != copy->from[i]->repeats)
			return false;
	return true;
}

bool omr_serve_copy(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Copy *copy = worker->request->copy;
	uint64_t bytes;

	if (!has_equal_shapes(copy))
		return omr_fail(err, OMR_ERR_INVALID, "the two sides of a copy differ in shape");
	if (!omr_memory_add_spans(worker, copy->to, copy->n_to, &bytes, err) ||
	    !omr_memory_add_spans(worker, copy->from, copy->n_from, &bytes, err))
		return false;
	for (size_t i = 0; i < copy->n_to; i++)
		if (!copy_span(worker, &worker->spans.at[i], &worker->spans.at[copy->n_to + i],
			       err))
			return false;
	return true;
}

bool omr_serve_fill(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Fill *fill = worker->request->fill;
	struct omr_span span = {fill->address, .size = fill->size};
	uint8_t pattern[4096];
	uint64_t done = omr_min(span.size, sizeof(pattern));

	memset(pattern, (int)fill->byte, sizeof(pattern));
	if (!omr_allocations_check(worker, &span, err) ||
	    (done && !worker->backend->write(span.address, pattern, done, err)))
		return false;
	/* Each copy doubles the part that is filled. */
	for (; done < span.size; done *= 2)
		if (!worker->backend->copy(span.address + done, span.address,
					   omr_min(done, span.size - done), err))
			return false;
	return true;
}

bool omr_serve_associate(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Associate *associate = worker->request->associate;
	struct omr_span device = {associate->device_address, .size = associate->size};

	return omr_allocations_check(worker, &device, err) &&
	       omr_table_associate(&worker->table, associate->host_address, device.size,
				   device.address, err);
}

bool omr_serve_disassociate(struct omr_worker *worker, struct omr_error *err)
{
	return omr_table_disassociate(&worker->table, worker->request->disassociate->host_address,
				      err);
}

bool omr_serve_show_table(struct omr_worker *worker, struct omr_error *err)
{
	(void)err;
	omr_omptarget_info_show_table(worker, ";libomptarget;;0;0;;");
	return true;
}
