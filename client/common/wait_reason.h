/* Why a program waits, and what its author can do about it. */
#ifndef OMR_CLIENT_COMMON_WAIT_REASON_H
#define OMR_CLIENT_COMMON_WAIT_REASON_H

enum omr_wait_reason {
	OMR_FOR_NOTHING,
	OMR_FOR_CONNECTION,
	OMR_FOR_IMAGE,
	OMR_FOR_DATA,
	OMR_FOR_ADDRESS,
	OMR_FOR_ERROR,
	OMR_FOR_OUTPUT,
	OMR_FOR_INFO,
	OMR_FOR_WINDOW,
	OMR_FOR_QUEUE,
	OMR_FOR_ALWAYS,
	OMR_FOR_UNCAUGHT_CLOCKS,
	OMR_FOR_CLOCK,
	OMR_FOR_EXIT,
	OMR_REASON_COUNT
};

struct omr_reason_text {
	const char *word;  /* in logs, traces and JSON, so it never changes */
	const char *cause; /* follows "waited" */
	const char *remedy;
};

extern const struct omr_reason_text omr_reasons[OMR_REASON_COUNT];

#endif
