/*
 * What the broker answers on the control socket. A question is {"do": WHAT, "session": NUMBER}:
 *
 *	list	{"session": the first with a higher number, or null}
 *	end	{}
 *	check	{}, having ended the sessions of revoked keys
 *	health	{"stopping": BOOLEAN}
 */
#ifndef OMR_SERVER_BROKER_DESK_H
#define OMR_SERVER_BROKER_DESK_H

#include "server/broker/control.h"

/* The context is the broker. */
omr_control_handler omr_desk_answer;

#endif
