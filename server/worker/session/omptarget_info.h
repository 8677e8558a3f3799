/*
 * LIBOMPTARGET_INFO: lines about the data environment, in stock libomptarget's formats, because
 * people and their scripts know them. Each function says nothing unless the request asks for it.
 */
#ifndef OMR_SERVER_WORKER_SESSION_OMPTARGET_INFO_H
#define OMR_SERVER_WORKER_SESSION_OMPTARGET_INFO_H

#include "server/worker/session/worker.h"

/* Takes up the bits of the request in hand. */
void omr_omptarget_info_begin(const struct omr_worker *worker);

/* The `tell` of struct omr_settings. */
void omr_omptarget_info_log(enum omr_log_level audience, const char *format, ...) OMR_PRINTF(2, 3);

void omr_omptarget_info_construct(const struct omr_construct *construct);
/* These two take a plan that has its memory: what it does before its launch, and after. */
void omr_omptarget_info_entering(const struct omr_plan *plan,
				 const struct omr_construct *construct);
void omr_omptarget_info_leaving(const struct omr_plan *plan, const struct omr_construct *construct);
/* After a construct, whether or not it failed. */
void omr_omptarget_info_table(const struct omr_worker *worker);
/* Prints the table, whatever the request's bits are. */
void omr_omptarget_info_show_table(const struct omr_worker *worker, const char *location);

#endif
