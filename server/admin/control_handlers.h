/*
 * Handles the requests on the control socket. A request is {"do": WHAT}, with a "session" or a
 * "check" number where it needs one. The reply is {"error": TEXT}, or by WHAT:
 *
 *	list	{"session": the first with a higher number, or null}
 *	end	{}
 *	check	{"check": NUMBER}, having requested a check of the authorised keys
 *	revoke	the same, but the check ends sessions even if the file has not settled
 *	outcome	{"pending": true} until that check is done, and then {}
 *	health	{"stopping": BOOLEAN}
 */
#ifndef OMR_SERVER_ADMIN_CONTROL_HANDLERS_H
#define OMR_SERVER_ADMIN_CONTROL_HANDLERS_H

#include "server/admin/control_socket.h"

/* Returns the reply to one request. `context` is the struct omr_broker. */
omr_control_handler omr_control_handle_request;

#endif
