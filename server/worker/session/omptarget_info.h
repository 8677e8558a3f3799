/*
 * LIBOMPTARGET_INFO: prints lines about the data environment in stock libomptarget's formats, which
 * people and their scripts know. A line is printed only if the request's bits ask for it.
 */
#ifndef OMR_SERVER_WORKER_SESSION_OMPTARGET_INFO_H
#define OMR_SERVER_WORKER_SESSION_OMPTARGET_INFO_H

#include "server/worker/session/worker.h"

/* Reads the LIBOMPTARGET_INFO bits of the current request. Call it before each handler. */
void omr_omptarget_info_begin(const struct omr_worker *worker);

/* Sends the user a notice or a line about a launch. This is the `log` of struct omr_settings. */
void omr_omptarget_info_log(enum omr_log_level level, const char *format, ...) OMR_PRINTF(2, 3);

/* Prints a construct's arguments. */
void omr_omptarget_info_construct(const struct omr_construct *construct);
/* Prints what a plan does before its launch. The plan's entries must have their memory. */
void omr_omptarget_info_entering(const struct omr_plan *plan,
				 const struct omr_construct *construct);
/* Prints what a plan does after its launch. */
void omr_omptarget_info_leaving(const struct omr_plan *plan, const struct omr_construct *construct);
/* Prints the table of mapped data if LIBOMPTARGET_INFO asks. Call it even if a construct fails. */
void omr_omptarget_info_table(const struct omr_worker *worker);
/* Prints the table of mapped data, even if LIBOMPTARGET_INFO does not ask for it. */
void omr_omptarget_info_show_table(const struct omr_worker *worker, const char *location);

#endif
