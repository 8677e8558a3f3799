#include "client/runtime/session/device_images.h"

#include <stdlib.h>
#include <string.h>

#include "client/runtime/session/exit_watch.h"
#include "core/mapping/declare.h"
#include "core/os/stderr.h"

/* One binary on one device. */
struct omr_device_image {
	struct omr_range id; /* the binary's, as a range of one */
	const struct omr_binary *binary;
	bool is_described; /* the device's reply has set the rest */
	bool has_no_destructors;
	char *printing_calls[]; /* for each symbol, a call by which it may print, or NULL */
};

struct loading {
	struct omr_request request;
	Omr__Load load;
	OMR_ARRAY(Omr__Image) images;
	OMR_ARRAY(Omr__Image *) pointers;
};

static struct omr_device_image *find(const struct omr_client_device *device, uint32_t id)
{
	struct omr_range *range = omr_ranges_containing(&device->images, id);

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

static bool add_image(struct loading *loading, const struct omr_binary *binary,
		      const struct omr_image_identity *identity, struct omr_error *err)
{
	struct omr_client_device *device = loading->request.device;
	struct omr_span code = {.address = (uintptr_t)identity->code, .size = identity->size};
	struct omr_device_image *loaded =
		calloc(1, sizeof(*loaded) + binary->symbols.count * sizeof(char *));
	Omr__Image image = OMR__IMAGE__INIT;

	if (!loaded)
		return omr_fail_memory(err);
	loaded->binary = binary;
	loaded->id = (struct omr_range){.begin = binary->id, .end = binary->id + UINT64_C(1)};
	omr_ranges_insert(&device->images, &loaded->id);
	image.id = binary->id;
	image.size = identity->size;
	image.origin = binary->path;
	image.symbols = binary->symbol_pointers.at;
	image.n_symbols = binary->symbols.count;
	return declare_symbols(device, binary, err) &&
	       omr_array_push(&loading->images, image, err) &&
	       omr_array_push(&loading->request.uploads, code, err);
}

/* Queues one request for all the new images, if there are any. */
static bool queue_load(struct loading *loading, struct omr_error *err)
{
	struct omr_client_device *device = loading->request.device;

	for (struct omr_binary *binary = omr_registry_after(device->last_binary_id); binary;
	     binary = TAILQ_NEXT(binary, link)) {
		const struct omr_image_identity *identity =
			omr_binary_image_for(binary, device->description->architecture);

		if (identity && binary->symbols.count && !add_image(loading, binary, identity, err))
			return false;
	}
	device->last_binary_id = omr_registry_last_id();
	if (loading->images.count == 0)
		return true;

	for (size_t i = 0; i < loading->images.count; i++)
		if (!omr_array_push(&loading->pointers, &loading->images.at[i], err))
			return false;
	loading->load.images = loading->pointers.at;
	loading->load.n_images = loading->pointers.count;
	loading->request.reason = OMR_REASON_IMAGE;
	omr_spares_make_way(&device->spares, &loading->request.message);
	return omr_request_queue(&loading->request);
}

static bool describe(struct omr_device_image *loaded, char *const *printing_calls,
		     bool has_destructors, struct omr_error *err)
{
	for (size_t i = 0; i < loaded->binary->symbols.count; i++)
		if (printing_calls[i][0] &&
		    !(loaded->printing_calls[i] = strdup(printing_calls[i])))
			return omr_fail_memory(err);
	loaded->has_no_destructors = !has_destructors;
	loaded->is_described = true;
	return true;
}

static bool store_load_reply(const struct loading *loading, const Omr__Reply *reply)
{
	size_t symbols = 0, at = 0;
	bool ok = true;

	for (size_t i = 0; i < loading->images.count; i++)
		symbols += loading->images.at[i].n_symbols;
	if (reply->n_has_destructors != loading->images.count || reply->n_printing_calls != symbols)
		return omr_fail(&loading->request.call->err, OMR_ERR_INVALID,
				"server %s did not describe the images that it was sent",
				loading->request.device->server);
	omr_session_lock();
	for (size_t i = 0; ok && i < loading->images.count; i++) {
		const Omr__Image *image = &loading->images.at[i];
		struct omr_device_image *loaded = find(loading->request.device, image->id);

		ok = !loaded || describe(loaded, reply->printing_calls + at,
					 reply->has_destructors[i], &loading->request.call->err);
		at += image->n_symbols;
	}
	omr_session_unlock();
	return ok;
}

static bool complete_load(struct loading *loading)
{
	const struct omr_request *request = &loading->request;
	const Omr__Reply *reply;

	if (request->message.id &&
	    (!omr_request_send(&loading->request) ||
	     !omr_request_receive(&loading->request, &reply) || !store_load_reply(loading, reply)))
		return false;
	for (size_t i = 0; i < request->uploads.count; i++)
		omr_ompt_report_image(request->device->number, &request->uploads.at[i]);
	omr_request_finish(&loading->request);
	return true;
}

static bool queue_open(struct omr_request *request)
{
	Omr__Open *open = request->message.open;
	struct omr_client_device *device = request->device;
	const struct omr_client_settings *settings = &device->session->settings;
	const struct omr_device_variables *variables = &device->variables;

	open->device_number = device->number;
	open->device_count = device->session->device_count;
	open->address_range_begin = device->addresses.begin;
	open->address_range_end = device->addresses.end;
	open->stack_size = settings->stack_size ? settings->stack_size : variables->stack_size;
	open->heap_size = settings->heap_size;
	open->shared_memory_size = settings->shared_memory_size;
	open->num_teams = (uint32_t)variables->num_teams;
	open->teams_thread_limit = (uint32_t)variables->teams_thread_limit;
	open->num_threads = (uint32_t)variables->num_threads;
	open->thread_limit = (uint32_t)variables->thread_limit;
	open->variables = variables->others.at;
	open->n_variables = variables->others.count;
	open->timed = device->session->stats.reporter.open || settings->wait == OMR_WAIT_ESTIMATE;
	device->session->open_devices |= UINT64_C(1) << device->number;
	return omr_request_queue(request);
}

/* Connects to any tool. That starts libomp, which may be what has called omp_get_num_devices(). */
static void start_tool(struct omr_client_session *session)
{
	const char *types[OMR_MAX_DEVICES];

	for (uint32_t i = 0; i < session->device_count; i++)
		types[i] = session->devices[i].description->architecture;
	if (session->stage == OMR_STAGE_RUNNING)
		omr_ompt_start(session->libomp.connect_tool, types, session->device_count);
}

/* Opens the device if needed, and loads new images. Releases the session lock, which is held. */
static bool open_and_load(struct omr_call *call, struct omr_client_device *device)
{
	struct loading loading = {.load = OMR__LOAD__INIT};
	Omr__Open open = OMR__OPEN__INIT;
	bool opens = device->requests == 0, ok;
	struct omr_request opening;

	omr_request_init(&opening, call, device, OMR__REQUEST__BODY_OPEN, &open);
	omr_request_init(&loading.request, call, device, OMR__REQUEST__BODY_LOAD, &loading.load);
	ok = omr_registry_check(&call->err) && (!opens || queue_open(&opening)) &&
	     queue_load(&loading, &call->err);
	omr_session_unlock();
	omr_exit_watch_exit();
	start_tool(device->session);
	ok = ok && (!opens || omr_request_run(&opening)) && complete_load(&loading);
	free(loading.images.at);
	free(loading.pointers.at);
	return ok;
}

bool omr_device_images_lock(struct omr_call *call, struct omr_client_device *device)
{
	for (;;) {
		omr_session_lock();
		if (device->requests && device->last_binary_id == omr_registry_last_id())
			return true;
		if (!open_and_load(call, device))
			return false;
	}
}

bool omr_device_images_prepare_tool(struct omr_call *call, struct omr_client_device *device,
				    struct omr_ompt_region *region)
{
	if (omr_ompt_may_be_active()) {
		if (!omr_device_images_lock(call, device))
			return false;
		omr_session_unlock();
	}
	*region = (struct omr_ompt_region){.device = (int)device->number, .caller = call->caller};
	return true;
}

bool omr_device_images_queue(struct omr_request *request)
{
	bool ok;

	if (!omr_device_images_lock(request->call, request->device))
		return false;
	ok = omr_request_queue(request);
	omr_session_unlock();
	return ok;
}

bool omr_device_images_run(struct omr_call *call, struct omr_client_device *device,
			   Omr__Request__BodyCase kind, void *body, enum omr_wait_reason reason)
{
	struct omr_request request;

	omr_request_init(&request, call, device, kind, body);
	request.reason = reason;
	return omr_device_images_queue(&request) && omr_request_run(&request);
}

bool omr_device_images_find_kernel(struct omr_request *request, const void *key,
				   Omr__Launch *launch)
{
	const struct omr_client_device *device = request->device;
	struct omr_error *err = &request->call->err;
	const struct omr_kernel_key *kernel = omr_registry_find_kernel(key);
	const struct omr_device_image *loaded = kernel ? find(device, kernel->binary->id) : NULL;

	if (!kernel)
		return omr_fail(err, OMR_ERR_INVALID,
				"this target region's code is not registered: it runs before its "
				"file's start-up or after its clean-up, or the file was linked "
				"without the offloading flags that it was compiled with");
	if (!loaded)
		return omr_registry_fail_no_image(kernel->binary, device->number,
						  device->description->architecture, err);
	launch->image = kernel->binary->id;
	launch->symbol = kernel->symbol;
	request->kernel = kernel->binary->symbols.at[kernel->symbol].name;
	request->printing_call =
		loaded->is_described ? loaded->printing_calls[kernel->symbol] : NULL;
	if (!loaded->is_described || request->printing_call)
		request->reason = OMR_REASON_OUTPUT;
	return true;
}

static bool queue_unload(struct omr_request *request, struct omr_device_image *loaded)
{
	struct omr_client_device *device = request->device;
	const struct omr_binary *binary = loaded->binary;
	bool no_destructors = loaded->has_no_destructors;

	omr_ranges_remove(&device->images, &loaded->id);
	for (size_t i = 0; i < binary->symbols.count; i++)
		free(loaded->printing_calls[i]);
	free(loaded);
	/* The end of the session will release the image anyway. */
	if (no_destructors && device->session->stage == OMR_STAGE_CLOSING)
		return true;
	if (device->session->stage == OMR_STAGE_CLOSING && device->framer.channel->state->closed) {
		omr_print_notice("a device was lost before its destructors could run");
		return true;
	}
	if (!no_destructors)
		request->reason = OMR_REASON_IMAGE;
	for (size_t i = 0; i < binary->symbols.count; i++)
		omr_table_undeclare(&device->mirror, binary->id,
				    binary->symbols.at[i].host_address);
	return omr_request_queue(request);
}

/* Sends all the requests before it waits for any. */
static bool complete_all(struct omr_request *requests, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!omr_request_send(&requests[i]))
			return false;
	for (size_t i = 0; i < count; i++)
		if (!omr_request_await(&requests[i]))
			return false;
	return true;
}

bool omr_device_images_unload(struct omr_call *call, const struct omr_abi_binary *descriptor)
{
	struct omr_client_session *session = call->session;
	struct omr_request *requests = calloc(session->device_count, sizeof(*requests));
	Omr__Unload unload = OMR__UNLOAD__INIT;
	struct omr_binary *binary;
	size_t count = 0;
	bool ok = true;

	if (!requests)
		return omr_fail_memory(&call->err);
	omr_session_lock();
	binary = omr_registry_remove(descriptor);
	for (uint32_t i = 0; ok && binary && i < session->device_count; i++) {
		struct omr_client_device *device = &session->devices[i];
		struct omr_device_image *loaded = find(device, unload.image = binary->id);

		/* The binary is about to be unmapped, and its addresses may be reused. */
		omr_labels_forget_addresses(&device->labels);
		if (loaded) {
			omr_request_init(&requests[count], call, device, OMR__REQUEST__BODY_UNLOAD,
					 &unload);
			ok = queue_unload(&requests[count], loaded);
			count += requests[count].message.id != 0;
		}
	}
	omr_session_unlock();

	ok = ok && complete_all(requests, count);
	if (ok && binary)
		omr_binary_free(binary);
	free(requests);
	return ok;
}
