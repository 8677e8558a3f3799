/*
 * What the broker answers on the control socket. A question is {"do": WHAT, "session": NUMBER}:
 *
 *	list	{"session": the first with a higher number, or null}
 *	end	{}
 *	check	{}, having ended the sessions of revoked keys
 *	health	{"stopping": BOOLEAN}
 */
#ifndef OMR_SERVER_ADMIN_CONTROL_HANDLERS_H
#define OMR_SERVER_ADMIN_CONTROL_HANDLERS_H

#include "server/admin/control_socket.h"

/* The context is the broker. */
omr_control_handler omr_control_handle_request;

#endif
