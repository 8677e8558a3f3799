#include "client/runtime/session/device_images.h"

#include <stdlib.h>

#include "core/mapping/declare.h"
#include "core/os/stderr.h"

/* One binary on one device. */
struct omr_device_image {
	struct omr_range id; /* the binary's, as a range of one */
	const struct omr_binary *binary;
	/* Neither of these is true until the device has said so. */
	bool unloads_unseen;
	bool silent[]; /* for each symbol */
};

struct loading {
	struct omr_request exchange;
	Omr__Load load;
	OMR_ARRAY(Omr__Image) images;
	OMR_ARRAY(Omr__Image *) pointers;
};

static struct omr_device_image *find(const struct omr_client_device *device, uint32_t id)
{
	struct omr_range *range = omr_ranges_containing(&device->placements, id);

	return range ? OMR_CONTAINER(range, struct omr_device_image, id) : NULL;
}

static bool declare_symbols(struct omr_client_device *device, const struct omr_binary *binary,
			    struct omr_error *err)
{
	for (size_t i = 0; i < binary->symbols.count; i++) {
		const Omr__Symbol *symbol = &binary->symbols.at[i];
		struct omr_declaration declaration = {symbol->kind, symbol->host_address,
						      .size = symbol->size};

		if (!omr_table_declare_symbol(&device->mirror, binary->id, &declaration, err))
			return false;
	}
	return true;
}

static bool place(struct loading *loading, const struct omr_binary *binary,
		  const struct omr_image_identity *target, struct omr_error *err)
{
	struct omr_client_device *device = loading->exchange.device;
	struct omr_span code = {.address = (uintptr_t)target->code, .size = target->size};
	struct omr_device_image *placement = calloc(1, sizeof(*placement) + binary->symbols.count);
	Omr__Image image = OMR__IMAGE__INIT;

	if (!placement)
		return omr_fail_memory(err);
	placement->binary = binary;
	placement->id = (struct omr_range){.begin = binary->id, .end = binary->id + UINT64_C(1)};
	omr_ranges_insert(&device->placements, &placement->id);
	image.id = binary->id;
	image.size = target->size;
	image.origin = binary->path;
	image.symbols = binary->symbol_pointers.at;
	image.n_symbols = binary->symbols.count;
	return declare_symbols(device, binary, err) &&
	       omr_array_push(&loading->images, image, err) &&
	       omr_array_push(&loading->exchange.uploads, code, err);
}

/* Queues one request for all the new images, if there are any. */
static bool queue_load(struct loading *loading, struct omr_error *err)
{
	struct omr_client_device *device = loading->exchange.device;
	Omr__Request *request = &loading->exchange.request;

	for (struct omr_binary *binary = omr_registry_after(device->last_id_seen); binary;
	     binary = omr_registry_next(binary)) {
		const struct omr_image_identity *target =
			omr_binary_image_for(binary, device->description->architecture);

		if (target && binary->symbols.count && !place(loading, binary, target, err))
			return false;
	}
	device->last_id_seen = omr_registry_last_id();
	if (loading->images.count == 0)
		return true;

	for (size_t i = 0; i < loading->images.count; i++)
		if (!omr_array_push(&loading->pointers, &loading->images.at[i], err))
			return false;
	loading->load.images = loading->pointers.at;
	loading->load.n_images = loading->pointers.count;
	request->body_case = OMR__REQUEST__BODY_LOAD;
	request->load = &loading->load;
	loading->exchange.reason = OMR_REASON_IMAGE;
	return omr_request_queue(&loading->exchange);
}

static void learn_silence(const struct loading *loading, const Omr__Reply *reply)
{
	size_t at = 0;

	omr_session_lock();
	for (size_t i = 0; i < loading->images.count; i++) {
		const Omr__Image *image = &loading->images.at[i];
		struct omr_device_image *placement = find(loading->exchange.device, image->id);

		if (placement && i < reply->n_has_destructors)
			placement->unloads_unseen = !reply->has_destructors[i];
		for (size_t symbol = 0; symbol < image->n_symbols; symbol++, at++)
			if (placement && at < reply->n_may_print)
				placement->silent[symbol] = !reply->may_print[at];
	}
	omr_session_unlock();
}

static bool complete_load(struct loading *loading)
{
	const Omr__Reply *reply;

	if (loading->exchange.request.id) {
		if (!omr_request_send(&loading->exchange) ||
		    !omr_request_receive(&loading->exchange, &reply))
			return false;
		learn_silence(loading, reply);
	}
	omr_request_finish(&loading->exchange);
	return true;
}

static bool queue_open(struct omr_request *exchange, Omr__Open *open)
{
	struct omr_client_device *device = exchange->device;
	const struct omr_client_settings *settings = &device->session->settings;

	open->device_number = device->number;
	open->device_count = device->session->device_count;
	open->address_range_begin = device->addresses.begin;
	open->address_range_end = device->addresses.end;
	open->stack_size = settings->stack_size;
	open->heap_size = settings->heap_size;
	open->shared_memory_size = settings->shared_memory_size;
	open->num_teams = (uint32_t)settings->num_teams;
	open->teams_thread_limit = (uint32_t)settings->teams_thread_limit;
	open->timed = device->session->recorder.open;
	exchange->request.body_case = OMR__REQUEST__BODY_OPEN;
	exchange->request.open = open;
	device->session->open_devices |= UINT64_C(1) << device->number;
	return omr_request_queue(exchange);
}

/* Called with the lock, and returns without it. */
static bool catch_up(struct omr_call *call, struct omr_client_device *device)
{
	struct loading loading = {.load = OMR__LOAD__INIT};
	Omr__Open open = OMR__OPEN__INIT;
	bool opens = device->requests == 0, ok;
	struct omr_request opening;

	omr_request_init(&opening, call, device);
	omr_request_init(&loading.exchange, call, device);
	ok = omr_registry_check(&call->err) && (!opens || queue_open(&opening, &open)) &&
	     queue_load(&loading, &call->err);
	omr_session_unlock();
	omr_exit_watch_exit();
	ok = ok && (!opens || omr_request_run(&opening)) && complete_load(&loading);
	free(loading.images.at);
	free(loading.pointers.at);
	return ok;
}

bool omr_device_images_lock(struct omr_call *call, struct omr_client_device *device)
{
	for (;;) {
		omr_session_lock();
		if (device->requests && device->last_id_seen == omr_registry_last_id())
			return true;
		if (!catch_up(call, device))
			return false;
	}
}

bool omr_device_images_queue(struct omr_request *exchange)
{
	bool ok;

	if (!omr_device_images_lock(exchange->call, exchange->device))
		return false;
	ok = omr_request_queue(exchange);
	omr_session_unlock();
	return ok;
}

bool omr_device_images_find_kernel(struct omr_request *exchange, const void *key,
				   Omr__Launch *launch)
{
	const struct omr_client_device *device = exchange->device;
	struct omr_error *err = &exchange->call->err;
	const struct omr_kernel_key *kernel = omr_registry_find_kernel(key);
	const struct omr_device_image *placement = kernel ? find(device, kernel->binary->id) : NULL;

	if (!kernel)
		return omr_fail(err, OMR_ERR_INVALID,
				"this target region's code is not registered: it runs before its "
				"file's start-up or after its clean-up, or the file was linked "
				"without the offloading flags that it was compiled with");
	if (!placement)
		return omr_registry_fail_no_image(kernel->binary, device->number,
						  device->description->architecture, err);
	launch->image = kernel->binary->id;
	launch->symbol = kernel->symbol;
	exchange->kernel = kernel->binary->symbols.at[kernel->symbol].name;
	if (!placement->silent[kernel->symbol])
		exchange->reason = OMR_REASON_OUTPUT;
	return true;
}

static bool queue_unload(struct omr_request *exchange, struct omr_device_image *placement,
			 Omr__Unload *unload)
{
	struct omr_client_device *device = exchange->device;
	const struct omr_binary *binary = placement->binary;
	bool unseen = placement->unloads_unseen;

	omr_ranges_remove(&device->placements, &placement->id);
	free(placement);
	/* The session is about to take the image with it. */
	if (unseen && device->session->stage == OMR_STAGE_CLOSING)
		return true;
	if (device->session->stage == OMR_STAGE_CLOSING && device->port.channel->state->closed) {
		omr_print_stderr("omp-remote: ",
				 "a device was lost before its destructors could run");
		return true;
	}
	if (!unseen)
		exchange->reason = OMR_REASON_IMAGE;
	for (size_t i = 0; i < binary->symbols.count; i++)
		omr_table_undeclare(&device->mirror, binary->id,
				    binary->symbols.at[i].host_address);
	exchange->request.body_case = OMR__REQUEST__BODY_UNLOAD;
	exchange->request.unload = unload;
	return omr_request_queue(exchange);
}

/* Sends to every device before it waits for any. */
static bool complete_all(struct omr_request *exchanges, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!omr_request_send(&exchanges[i]))
			return false;
	for (size_t i = 0; i < count; i++)
		if (!omr_request_await(&exchanges[i]))
			return false;
	return true;
}

bool omr_device_images_unload(struct omr_call *call, const struct omr_abi_binary *descriptor)
{
	struct omr_client_session *session = call->session;
	struct omr_request *exchanges = calloc(session->device_count, sizeof(*exchanges));
	Omr__Unload unload = OMR__UNLOAD__INIT;
	struct omr_binary *binary;
	size_t count = 0;
	bool ok = true;

	if (!exchanges)
		return omr_fail_memory(&call->err);
	omr_session_lock();
	binary = omr_registry_remove(descriptor);
	for (uint32_t i = 0; ok && binary && i < session->device_count; i++) {
		struct omr_client_device *device = &session->devices[i];
		struct omr_device_image *placement = find(device, unload.image = binary->id);

		/* Their texts are about to be unmapped, and others may take the addresses. */
		omr_labels_forget_addresses(&device->labels);
		if (placement) {
			omr_request_init(&exchanges[count], call, device);
			ok = queue_unload(&exchanges[count], placement, &unload);
			count += exchanges[count].request.id != 0;
		}
	}
	omr_session_unlock();

	ok = ok && complete_all(exchanges, count);
	if (ok && binary)
		omr_binary_free(binary);
	free(exchanges);
	return ok;
}
