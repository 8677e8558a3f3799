/*
 * The handlers of requests: omr_serve_NAME() carries out Request.NAME of proto/device.proto.
 *
 * A handler trusts nothing in its request. If it fails, it leaves the table and the allocations as
 * they were, and the worker goes on to the next request unless the cause is OMR_ERR_FAULT.
 */
#ifndef OMR_SERVER_WORKER_REQUESTS_HANDLERS_H
#define OMR_SERVER_WORKER_REQUESTS_HANDLERS_H

#include "server/worker/session/worker.h"

/* Asserts that an enumerator equals its counterpart in proto/, as a handler casts between them. */
#define OMR_SAME_AS_WIRE(own, wire) _Static_assert((int)(own) == (wire), #own " is not " #wire)

/* open.c */
omr_handler omr_serve_open;
/* Applies the Open request's settings and address range. Call it while there is only one thread. */
omr_handler omr_open_apply_settings;

/* construct.c */
omr_handler omr_serve_construct;

/* memory.c */
omr_handler omr_serve_allocate, omr_serve_release, omr_serve_write, omr_serve_read, omr_serve_copy,
	omr_serve_fill, omr_serve_associate, omr_serve_disassociate, omr_serve_show_table;
/* Checks a request's spans, appends them to worker->spans, and stores their size in `bytes`. */
bool omr_memory_add_spans(struct omr_worker *worker, Omr__Span *const *spans, size_t count,
			  uint64_t *bytes, struct omr_error *err);

/* images.c */
omr_handler omr_serve_load, omr_serve_unload;
/* Finds the kernel that a launch names. The symbol lasts until its image is unloaded. */
bool omr_images_find_kernel(struct omr_worker *worker, const Omr__Launch *launch,
			    const struct omr_symbol **kernel, struct omr_error *err);
/* Unloads the images that are left when the session ends, and launches no destructor kernel. */
void omr_images_unload_all(struct omr_worker *worker);

/* peer_copy.c */
omr_handler omr_serve_send, omr_serve_receive;
/*
 * Makes all later peer copies fail, and tells the other device if the current request is one. Call
 * it whenever a request fails, because the device's data may then not be what the program meant.
 */
void omr_peer_copy_abort_all(const struct omr_worker *worker);

#endif
