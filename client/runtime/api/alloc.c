/* Routines that allocate device memory, and that look at or change the present table. */
#include <stdlib.h>

#include "client/runtime/api/entry.h"
#include "client/runtime/debug/device_pointers.h"
#include "client/runtime/session/construct.h"
#include "client/runtime/session/device_images.h"
#include "core/os/stderr.h"

enum {
	SUCCESS = 0,
	FAILURE = -1
};

/* Allocates from a spare, or else asks. With `makes_way`, first frees all spares. */
static bool try_allocating(struct omr_call *call, struct omr_client_device *device, size_t size,
			   bool makes_way, struct omr_spares_order *order, uint64_t *address)
{
	Omr__Allocate message = OMR__ALLOCATE__INIT;
	struct omr_request request;
	const Omr__Reply *reply;
	bool ok;

	message.size = size;
	omr_request_init(&request, call, device, OMR__REQUEST__BODY_ALLOCATE, &message);
	if (!omr_device_images_lock(call, device))
		return false;
	if (makes_way)
		omr_spares_make_way(&device->spares, &request.message);
	ok = omr_spares_allocate(&device->spares, &request.message, order, &call->err);
	request.reason = message.spare ? OMR_REASON_NONE : OMR_REASON_ADDRESS;
	ok = ok && omr_request_queue(&request);
	omr_session_unlock();
	if (!ok || !omr_request_send(&request) || !omr_request_receive(&request, &reply))
		return false;
	if (!message.spare) {
		if (!reply->n_addresses)
			return omr_fail(&call->err, OMR_ERR_INVALID, "server %s sent no address",
					device->server);
		omr_session_lock();
		ok = omr_spares_receive(&device->spares, &message, order, reply, &call->err);
		omr_session_unlock();
	}
	*address = message.spare ? message.spare : reply->addresses[0];
	omr_request_finish(&request);
	return ok;
}

static bool allocate(struct omr_call *call, struct omr_client_device *device, size_t size,
		     void **out)
{
	struct omr_operation operation = {OMR_OPERATION_ALLOCATE, .size = size};
	struct omr_spares_order order = {0};
	struct omr_ompt_region none;
	uint64_t *address = &operation.device;

	if (!omr_device_images_prepare_tool(call, device, &none))
		return false;
	omr_ompt_begin_operation(&none, &operation);
	if (!try_allocating(call, device, size, false, &order, address) ||
	    (!*address && order.may_be_in_the_way &&
	     !try_allocating(call, device, size, true, &order, address)))
		return false;
	omr_ompt_end_operation(&none, &operation);
	if (*address)
		omr_device_pointers_add(&(struct omr_device_pointer){*address, size, device->number,
								     .location = call->place});
	*out = (void *)*address;
	return true;
}

void *omr_api_alloc(size_t size, int number)
{
	struct omr_call call;
	struct omr_client_device *device =
		omr_call_begin_routine(&call, OMR_ROUTINE("omp_target_alloc"), number);
	void *address = !device && size ? malloc(size) : NULL;

	omr_call_end(&call, !device || !size || allocate(&call, device, size, &address));
	return address;
}

static bool release(struct omr_call *call, struct omr_client_device *device, uint64_t address)
{
	const struct omr_operation operation = {OMR_OPERATION_RELEASE, .device = address};
	Omr__Release message = OMR__RELEASE__INIT;
	struct omr_request request;
	struct omr_ompt_region none;
	bool ok;

	message.address = address;
	omr_request_init(&request, call, device, OMR__REQUEST__BODY_RELEASE, &message);
	if (!omr_device_images_prepare_tool(call, device, &none))
		return false;
	omr_ompt_report_operation(&none, &operation);
	if (!omr_device_images_lock(call, device))
		return false;
	omr_spares_release(&device->spares, &message);
	ok = omr_request_queue(&request);
	omr_session_unlock();
	return ok && omr_request_run(&request);
}

void omr_api_free(void *address, int number)
{
	struct omr_client_device *device;
	struct omr_call call;

	/* Exit handlers free memory, also after a fork or a signal. Neither case needs it. */
	if (omr_session_is_inherited(address) || omr_thread.in_library)
		return;
	device = omr_call_begin_routine(&call, OMR_ROUTINE("omp_target_free"), number);
	if (!device)
		free(address);
	omr_call_end(&call, !device || !address || release(&call, device, (uintptr_t)address));
}

/* Looks a pointer up in the mirror. `*address` is 0 unless the mirror knows the device address. */
static bool look_up(struct omr_call *call, struct omr_client_device *device, const void *pointer,
		    bool *present, uint64_t *address)
{
	const struct omr_entry *entry;

	if (!omr_device_images_lock(call, device))
		return false;
	entry = omr_table_containing(&device->mirror, (uintptr_t)pointer);
	*present = entry;
	*address = entry && entry->device ? omr_entry_translate(entry, (uintptr_t)pointer) : 0;
	omr_session_unlock();
	return true;
}

int omr_api_is_present(const void *pointer, int number)
{
	struct omr_call call;
	struct omr_client_device *device =
		omr_call_begin_routine(&call, OMR_ROUTINE("omp_target_is_present"), number);
	bool present = pointer;
	uint64_t address;

	omr_call_end(&call, !device || look_up(&call, device, pointer, &present, &address));
	return present;
}

/* Finds a device address. If the mirror lacks it, sends an update that changes nothing. */
static bool find_address(struct omr_call *call, struct omr_client_device *device,
			 const void *pointer, uint64_t *address)
{
	struct omr_item item = {OMR_MAP_RETURN_PARAM | OMR_MAP_NULL_IF_ABSENT, (uintptr_t)pointer,
				.host = {.address = (uintptr_t)pointer, .size = 1}};
	struct omr_construct_args args = {OMR_CONSTRUCT_UPDATE, .items = {&item, 1, 1},
					  .is_internal = true};
	bool present, ok = look_up(call, device, pointer, &present, address);

	if (ok && present && !*address && (ok = omr_construct_run(call, device, &args)))
		*address = args.results.at[0];
	free(args.results.at);
	return ok;
}

void *omr_api_get_mapped_ptr(const void *pointer, int number)
{
	uint64_t address = (uintptr_t)pointer;
	struct omr_client_device *device;
	struct omr_call call;

	if (number < -1 || number > omr_api_num_devices())
		return NULL;
	device = omr_call_begin_routine(&call, OMR_ROUTINE("omp_get_mapped_ptr"), number);
	omr_call_end(&call, !device || find_address(&call, device, pointer, &address));
	return (void *)address;
}

/* Changes an association and ends the call. A change that the mirror rejects is never sent. */
static int change_association(struct omr_call *call, struct omr_client_device *device,
			      Omr__Associate *associate, Omr__Disassociate *disassociate)
{
	struct omr_operation operation =
		associate ? (struct omr_operation){OMR_OPERATION_ASSOCIATE, associate->host_address,
						   associate->size, associate->device_address}
			  : (struct omr_operation){OMR_OPERATION_DISASSOCIATE,
						   .host = disassociate->host_address};
	struct omr_request request;
	struct omr_ompt_region none;
	bool accepted, ok;

	if (!omr_device_images_prepare_tool(call, device, &none))
		omr_call_end(call, false);
	omr_ompt_report_operation(&none, &operation);
	if (!omr_device_images_lock(call, device))
		omr_call_end(call, false);
	if (associate) {
		omr_request_init(&request, call, device, OMR__REQUEST__BODY_ASSOCIATE, associate);
		accepted =
			omr_table_associate(&device->mirror, associate->host_address,
					    associate->size, associate->device_address, &call->err);
	} else {
		omr_request_init(&request, call, device, OMR__REQUEST__BODY_DISASSOCIATE,
				 disassociate);
		accepted = omr_table_disassociate(&device->mirror, disassociate->host_address,
						  &call->err);
	}
	ok = !accepted || omr_request_queue(&request);
	omr_session_unlock();
	if (!accepted)
		omr_print_notice("%s", call->err.text);
	omr_call_end(call, ok && (!accepted || omr_request_run(&request)));
	return accepted ? SUCCESS : FAILURE;
}

int omr_api_associate_ptr(const void *host, const void *address, size_t size, size_t offset,
			  int number)
{
	Omr__Associate message = OMR__ASSOCIATE__INIT;
	struct omr_call call;
	struct omr_client_device *device =
		omr_call_begin_routine(&call, OMR_ROUTINE("omp_target_associate_ptr"), number);

	message.host_address = (uintptr_t)host;
	message.device_address = (uintptr_t)address + offset;
	message.size = size;
	if (device && host && address)
		return change_association(&call, device, &message, NULL);
	omr_call_end(&call, true);
	return FAILURE;
}

int omr_api_disassociate_ptr(const void *host, int number)
{
	Omr__Disassociate message = OMR__DISASSOCIATE__INIT;
	struct omr_call call;
	struct omr_client_device *device =
		omr_call_begin_routine(&call, OMR_ROUTINE("omp_target_disassociate_ptr"), number);

	message.host_address = (uintptr_t)host;
	if (device && host)
		return change_association(&call, device, NULL, &message);
	omr_call_end(&call, true);
	return FAILURE;
}

/* Pins nothing, since pinning speeds up copies only for a local device. */
void *omr_api_lock_mem(void *pointer)
{
	return pointer;
}
