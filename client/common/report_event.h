/*
 * The events that the library sends to the reporter, one in each shm frame. Both come from one
 * build, so the structure is sent as it is.
 */
#ifndef OMR_CLIENT_COMMON_REPORT_EVENT_H
#define OMR_CLIENT_COMMON_REPORT_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#include "client/common/remedy.h"
#include "core/util/source_location.h"
#include "proto/device.pb-c.h"

#define OMR_REPORTER_PROGRAM "omp-remote-reporter"

/* The positions of the reporter's arguments. An empty argument means false, or no file. */
enum omr_reporter_argument {
	OMR_REPORTER_PROCESS = 1,
	OMR_REPORTER_FORKED, /* set in a forked child, whose parent owns the file names */
	OMR_REPORTER_PRINTS,
	OMR_REPORTER_JSON_FILE,
	OMR_REPORTER_TRACE_FILE,
	OMR_REPORTER_ARGUMENTS
};

/* The kinds of event for the reporter. The comment on each lists the fields that it sets. */
enum omr_report_event_kind {
	OMR_REPORT_EVENT_START,	   /* began, start; name is the program's */
	OMR_REPORT_EVENT_DEVICE,   /* device, name */
	OMR_REPORT_EVENT_CALL,	   /* began, location */
	OMR_REPORT_EVENT_WAIT,	   /* began, location, wait; name is any call that did not print */
	OMR_REPORT_EVENT_VARIABLE, /* after a wait for data: location, variable, name */
	OMR_REPORT_EVENT_REQUEST,  /* before sending: device, location, request, kernel name */
	OMR_REPORT_EVENT_RECEIVED, /* after the whole download: device, request */
	OMR_REPORT_EVENT_TIMING,   /* device, timing */
	OMR_REPORT_EVENT_TOTALS,
};

struct omr_start_info {
	int32_t rank; /* under MPI, or -1 */
	bool is_on_node;
};

struct omr_wait_info {
	enum omr_wait_reason reason;
	struct omr_wait_totals totals; /* of this one wait */
};

struct omr_variable_info {
	uint64_t bytes;
	bool is_implicit, has_changed;
	bool is_resident; /* it stays mapped */
};

struct omr_request_info {
	uint64_t id, upload, download;
	bool is_image, has_kernel;
};

struct omr_timing_info {
	Omr__Timing measured; /* the worker's message, whose `base` means nothing to the reporter */
	uint64_t round_trip;  /* the connection's shortest */
};

struct omr_run_stats {
	uint64_t waited; /* the time during which at least one thread waited */
	uint64_t sent, received, round_trip;
};

struct omr_report_event {
	enum omr_report_event_kind kind;
	uint32_t thread, device;
	uint64_t began, time; /* on the program's monotonic clock */
	union {
		struct omr_start_info start;
		struct omr_wait_info wait;
		struct omr_variable_info variable;
		struct omr_request_info request;
		struct omr_timing_info timing;
		struct omr_run_stats totals;
	};
	struct omr_short_string location, name;
};

#endif
