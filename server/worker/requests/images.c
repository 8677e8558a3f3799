/* Loads and unloads images, enters their variables in the table, and finds their kernels. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/mapping/declare.h"
#include "core/util/units.h"
#include "server/worker/requests/handlers.h"
#include "server/worker/session/allocations.h"
#include "server/worker/session/host_pointers.h"
#include "server/worker/session/pending_launches.h"

OMR_SAME_AS_WIRE(OMR_SYMBOL_KERNEL, OMR__SYMBOL__KIND__KERNEL);
OMR_SAME_AS_WIRE(OMR_SYMBOL_VARIABLE, OMR__SYMBOL__KIND__VARIABLE);
OMR_SAME_AS_WIRE(OMR_SYMBOL_INDIRECT_FUNCTION, OMR__SYMBOL__KIND__INDIRECT_FUNCTION);
OMR_SAME_AS_WIRE(OMR_SYMBOL_CONSTRUCTOR, OMR__SYMBOL__KIND__CONSTRUCTOR);
OMR_SAME_AS_WIRE(OMR_SYMBOL_DESTRUCTOR, OMR__SYMBOL__KIND__DESTRUCTOR);
OMR_SAME_AS_WIRE(OMR_SYMBOL_VIRTUAL_TABLE, OMR__SYMBOL__KIND__VIRTUAL_TABLE);
OMR_SAME_AS_WIRE(OMR_DECLARATION_VARIABLE, OMR__SYMBOL__KIND__VARIABLE);
OMR_SAME_AS_WIRE(OMR_DECLARATION_INDIRECT_FUNCTION, OMR__SYMBOL__KIND__INDIRECT_FUNCTION);

enum {
	MAX_TABLES = 16 << 20
};

static int by_id(const void *id, const void *slot)
{
	uint32_t a = *(const uint32_t *)id, b = (*(struct omr_loaded_image *const *)slot)->id;

	return (a > b) - (a < b);
}

/* Returns the image's slot in worker->images, which is sorted by id, or NULL. */
static struct omr_loaded_image **find(const struct omr_worker *worker, uint32_t id)
{
	return omr_array_search(&worker->images, &id, by_id);
}

static uint32_t last_id(const struct omr_worker *worker)
{
	return worker->images.count ? worker->images.at[worker->images.count - 1]->id : 0;
}

static void free_image(struct omr_loaded_image *image)
{
	for (size_t i = 0; i < image->code.symbol_count; i++) {
		free((char *)image->code.symbols[i].name);
		free(image->entry_names[i]);
	}
	free(image->code.symbols);
	free(image->entry_names);
	free(image->code.bytes);
	free(image->origin);
	free(image);
}

static bool copy_symbols(struct omr_loaded_image *image, const Omr__Image *message,
			 struct omr_error *err)
{
	uint64_t tables = 0;

	for (size_t i = 0; i < message->n_symbols; i++) {
		const Omr__Symbol *from = message->symbols[i];
		unsigned kind = from->kind;
		char *entry_name;

		if (kind == OMR_SYMBOL_VIRTUAL_TABLE &&
		    (tables += omr_min(from->size, MAX_TABLES + 1)) > MAX_TABLES)
			return omr_fail(err, OMR_ERR_UNSUPPORTED,
					"an image's virtual tables may take %d MiB at most",
					MAX_TABLES >> 20);
		if (kind > OMR_SYMBOL_VIRTUAL_TABLE)
			return omr_fail(err, OMR_ERR_UNSUPPORTED,
					"this server does not know symbols of kind %d; upgrade it",
					from->kind);
		if (asprintf(&entry_name, ";%s;unknown;0;0;;", from->name) < 0)
			return omr_fail_memory(err);
		image->entry_names[i] = entry_name;
		image->code.symbols[i] = (struct omr_symbol){
			.kind = kind,
			.name = strdup(from->name),
			.host_address = from->host_address,
			.size = from->size,
		};
		image->code.symbol_count++;
		if (!image->code.symbols[i].name)
			return omr_fail_memory(err);
	}
	return true;
}

/* Adds the image to the worker's list, with room for its bytes. */
static bool prepare(struct omr_worker *worker, const Omr__Image *message, struct omr_error *err)
{
	struct omr_loaded_image *image;
	struct omr_span room;

	if (message->id <= last_id(worker))
		return omr_fail(err, OMR_ERR_INVALID,
				"image id %u is not free: ids must rise above %u", message->id,
				last_id(worker));
	if (omr_exceeds(message->size, worker->limits.image_size))
		return omr_worker_refuse(
			worker, err, OMR_ERR_UNSUPPORTED,
			"the image in %.500s has %s, and the server's --max-image-size is %s; build it without -g, or ask the server's admin for more",
			message->origin, omr_size_text(message->size).text,
			omr_size_text(worker->limits.image_size).text);
	if (message->size == 0 || message->size > UINT32_MAX)
		return omr_fail(err, OMR_ERR_UNSUPPORTED,
				"an image has %" PRIu64 " bytes; it must have between 1 and 4 GiB",
				message->size);
	if (!omr_array_reserve(&worker->images, 1, err))
		return false;
	image = malloc(sizeof(*image));
	if (!image)
		return omr_fail_memory(err);
	*image = (struct omr_loaded_image){
		.id = message->id,
		.origin = strdup(message->origin),
		.code.bytes = malloc(message->size),
		.code.size = message->size,
		.code.symbols = calloc(message->n_symbols + 1, sizeof(*image->code.symbols)),
		.entry_names = calloc(message->n_symbols + 1, sizeof(*image->entry_names)),
	};
	worker->images.at[worker->images.count++] = image;
	if (!image->origin || !image->code.bytes || !image->code.symbols || !image->entry_names)
		return omr_fail_memory(err);
	room = (struct omr_span){.address = (uintptr_t)image->code.bytes, .size = image->code.size};
	return copy_symbols(image, message, err) && omr_array_push(&worker->spans, room, err);
}

static bool declare(struct omr_worker *worker, const struct omr_loaded_image *image, size_t i,
		    struct omr_error *err)
{
	const struct omr_symbol *symbol = &image->code.symbols[i];
	struct omr_declaration declaration = {symbol->kind, symbol->host_address, symbol->size,
					      symbol->address, image->entry_names[i]};

	/* A pointer that a kernel can call as it is needs no translation. */
	if (symbol->kind == OMR_SYMBOL_INDIRECT_FUNCTION &&
	    omr_host_pointers_has(symbol->host_address))
		declaration.device_address = symbol->host_address;
	return omr_table_declare_symbol(&worker->table, image->id, &declaration, err) &&
	       (symbol->kind != OMR_SYMBOL_VARIABLE ||
		omr_allocations_add_variable(worker, symbol->address, symbol->size, err));
}

/* Launches a constructor or destructor of that kind. Before clang 18 they are kernels. */
static bool run_if(struct omr_worker *worker, const struct omr_symbol *symbol,
		   enum omr_symbol_kind kind, struct omr_error *err)
{
	struct omr_launch launch = {.abi_version = 1, .teams = {1}, .threads = {1}};

	return symbol->kind != kind || omr_pending_launches_start(worker, symbol, &launch, err);
}

static bool has_destructors(const struct omr_loaded_image *image)
{
	for (size_t i = 0; i < image->code.symbol_count; i++)
		if (image->code.symbols[i].kind == OMR_SYMBOL_DESTRUCTOR)
			return true;
	return image->code.has_destructors;
}

static bool list_printing_call(struct omr_worker *worker, struct omr_symbol *symbol,
			       struct omr_error *err)
{
	/* valgrind prints its findings as the kernel's own output. */
	if (worker->settings.is_under_valgrind)
		symbol->printing_call = "valgrind";
	return omr_array_push(&worker->printing_calls,
			      symbol->printing_call ? symbol->printing_call : "", err);
}

static bool install(struct omr_worker *worker, struct omr_loaded_image *image,
		    struct omr_error *err)
{
	bool ok;

	omr_worker_set_activity(worker, "the start-up code of ", image->origin);
	ok = worker->backend->load(&image->code, err);
	omr_worker_set_activity(worker, NULL, NULL);
	worker->pending.may_have_printed = true;
	if (ok && worker->backend->caller_stack)
		ok = omr_host_pointers_add(&image->code, err);
	for (size_t i = 0; ok && i < image->code.symbol_count; i++)
		ok = declare(worker, image, i, err) &&
		     list_printing_call(worker, &image->code.symbols[i], err);
	for (size_t i = 0; ok && i < image->code.symbol_count; i++)
		ok = run_if(worker, &image->code.symbols[i], OMR_SYMBOL_CONSTRUCTOR, err);
	ok = ok && omr_array_push(&worker->has_destructors, has_destructors(image), err);
	if (!ok)
		omr_error_prepend(err, "device %u cannot load the image in %.500s: ",
				  worker->settings.device_number, image->origin);
	image->constructed = ok;
	return ok;
}

static bool unload_module(struct omr_worker *worker, struct omr_loaded_image *image,
			  struct omr_error *err)
{
	struct omr_error later;
	bool ok = true;

	for (size_t i = image->code.symbol_count; ok && image->constructed && i-- > 0;)
		ok = run_if(worker, &image->code.symbols[i], OMR_SYMBOL_DESTRUCTOR, err);
	/* Unfinished launches refer to the symbols' names. */
	ok = omr_pending_launches_check(worker, true, ok ? err : &later) && ok;
	omr_worker_set_activity(worker, "the clean-up code of ", image->origin);
	ok = worker->backend->unload(image->code.module, ok ? err : &later) && ok;
	omr_worker_set_activity(worker, NULL, NULL);
	worker->pending.may_have_printed = true;
	return ok;
}

/* Removes the image from the list and frees it, even if unloading fails. */
static bool uninstall(struct omr_worker *worker, struct omr_loaded_image **slot,
		      struct omr_error *err)
{
	struct omr_loaded_image *image = *slot, **end = worker->images.at + --worker->images.count;
	bool ok = !image->code.module || unload_module(worker, image, err);

	memmove(slot, slot + 1, (size_t)(end - slot) * sizeof(__typeof__(*slot)));
	for (size_t i = 0; i < image->code.symbol_count; i++) {
		omr_table_undeclare(&worker->table, image->id, image->code.symbols[i].host_address);
		omr_allocations_release(worker, image->code.symbols[i].address, OMR_OWNER_IMAGE);
	}
	/* Another image may have the same inline function, which then takes this one's place. */
	if (omr_host_pointers_remove(&image->code))
		for (size_t i = 0; ok && i < worker->images.count; i++)
			ok = !worker->images.at[i]->code.module ||
			     omr_host_pointers_add(&worker->images.at[i]->code, err);
	free_image(image);
	return ok;
}

static void keep_only(struct omr_worker *worker, size_t count)
{
	struct omr_error unreported; /* a backend needs an error to fill in */

	while (worker->images.count > count)
		uninstall(worker, &worker->images.at[worker->images.count - 1], &unreported);
}

bool omr_serve_load(struct omr_worker *worker, struct omr_error *err)
{
	const Omr__Load *load = worker->request->load;
	size_t before = worker->images.count;
	uint64_t bytes = 0;
	bool ok = true;

	for (size_t i = 0; ok && i < load->n_images; i++) {
		ok = prepare(worker, load->images[i], err);
		bytes += load->images[i]->size;
	}
	ok = ok && omr_worker_expect(worker, bytes, false, err) &&
	     omr_span_io_receive(&worker->framer, &worker->spans, &omr_span_io_own_memory, false,
				 err);
	if (ok)
		omr_profiling_send_upload(&worker->profiling, worker->request);
	for (size_t i = before; ok && i < worker->images.count; i++)
		ok = install(worker, worker->images.at[i], err);
	/* A lost device takes no more calls, and the worker is about to end. */
	if (!ok && err->cause != OMR_ERR_FAULT)
		keep_only(worker, before);
	return ok;
}

bool omr_serve_unload(struct omr_worker *worker, struct omr_error *err)
{
	struct omr_loaded_image **slot = find(worker, worker->request->unload->image);

	if (!slot)
		return omr_fail(err, OMR_ERR_INVALID, "image %u is not loaded",
				worker->request->unload->image);
	return uninstall(worker, slot, err);
}

void omr_images_unload_all(struct omr_worker *worker)
{
	/* The program has died without unloading them, so nobody would see a destructor run. */
	for (size_t i = 0; i < worker->images.count; i++)
		worker->images.at[i]->constructed = false;
	keep_only(worker, 0);
}

bool omr_images_find_kernel(struct omr_worker *worker, const Omr__Launch *launch,
			    const struct omr_symbol **kernel, struct omr_error *err)
{
	struct omr_loaded_image **slot = find(worker, launch->image);

	if (!slot || launch->symbol >= (*slot)->code.symbol_count ||
	    (*slot)->code.symbols[launch->symbol].kind != OMR_SYMBOL_KERNEL)
		return omr_fail(err, OMR_ERR_INVALID,
				"symbol %u of image %u is not a loaded kernel", launch->symbol,
				launch->image);
	*kernel = &(*slot)->code.symbols[launch->symbol];
	worker->last_image = **slot;
	return true;
}
