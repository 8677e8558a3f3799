/*
 * Copies between two devices of one session, through the receiver's inbox.
 *
 * The receiver shows the copy's copy_id when its queue has reached it, and only then does the
 * sender write, so an inbox has one writer at a time. The client queues both halves in one step;
 * copies are therefore in one order on all devices, and their waits cannot form a cycle.
 */
#ifndef OMR_SERVER_WORKER_REQUESTS_PEER_COPY_H
#define OMR_SERVER_WORKER_REQUESTS_PEER_COPY_H

#include "server/worker/session/worker.h"

omr_handler omr_serve_send, omr_serve_receive;

/*
 * For every refusal. The device's data is no longer what the program meant it to be, so it takes
 * part in no more copies, and a device that waits for it is told so.
 */
void omr_peer_copy_abort_all(const struct omr_worker *worker);

#endif
