/* The reasons why a program waits for a device, and the usual remedy for each. */
#ifndef OMR_CLIENT_COMMON_WAIT_REASON_H
#define OMR_CLIENT_COMMON_WAIT_REASON_H

enum omr_wait_reason {
	OMR_REASON_NONE,
	OMR_REASON_CONNECTION,
	OMR_REASON_IMAGE,
	OMR_REASON_DATA,
	OMR_REASON_ADDRESS,
	OMR_REASON_ERROR,
	OMR_REASON_OUTPUT,
	OMR_REASON_INFO,
	OMR_REASON_TOOL,
	OMR_REASON_WINDOW,
	OMR_REASON_QUEUE,
	OMR_REASON_ALWAYS,
	OMR_REASON_UNCAUGHT_CLOCKS,
	OMR_REASON_CLOCK,
	OMR_REASON_EXIT,
	OMR_REASON_COUNT
};

struct omr_wait_reason_text {
	const char *word;   /* appears in logs, traces and JSON, so it never changes */
	const char *cause;  /* follows "waited" */
	const char *remedy; /* unless remedy.c finds a better one */
};

extern const struct omr_wait_reason_text omr_wait_reasons[OMR_REASON_COUNT];

#endif
