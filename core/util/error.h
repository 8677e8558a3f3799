/*
 * Errors as values. The first function to see a failure describes it for the person who has to fix
 * it: the cause, the culprit and the remedy. Callers pass it up, adding context at most.
 *
 * A caller that ignores the cause passes NULL: every function and macro here then does nothing to
 * the error. A function that reads the error's fields, or hands it to one that does, needs a real
 * one; core/util and core/os never read them.
 */
#ifndef OMR_CORE_UTIL_ERROR_H
#define OMR_CORE_UTIL_ERROR_H

#include <stdbool.h>

#define OMR_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Classifies an error. The values are those of Failure.Cause on the wire. */
enum omr_cause {
	OMR_ERR_INVALID,     /* malformed input */
	OMR_ERR_MAPPING,     /* the program broke a rule of the data environment */
	OMR_ERR_NO_MEMORY,   /* memory ran out, on the device or in this process */
	OMR_ERR_UNSUPPORTED, /* well-formed, but beyond this device or this version */
	OMR_ERR_FAULT,	     /* the device or its worker is lost */
	OMR_ERR_SYSTEM,	     /* the operating system, the network or a driver failed */
	OMR_ERR_ABANDONED,   /* a peer copy's other device failed, and reports why */

	/* These say why a session did not start or a device did not open. None is on the wire. */
	OMR_ERR_UNREACHABLE = 64,
	OMR_ERR_WRONG_KEY,
	OMR_ERR_UNAUTHORISED,
	OMR_ERR_MISMATCH,
	OMR_ERR_BUSY, /* another process has the device to itself */
};

struct omr_error {
	enum omr_cause cause;
	char text[2048];  /* one or more lines, with no final newline */
	char where[256];  /* the construct at fault as "file:line:column", or empty */
	bool from_device; /* a device reported it, so an earlier construct may be at fault */
};

void omr_error_set(struct omr_error *err, enum omr_cause cause, const char *format, ...)
	OMR_PRINTF(3, 4);
/* Sets an OMR_ERR_SYSTEM error whose text ends with ": " and the description of errno. */
void omr_error_set_errno(struct omr_error *err, const char *format, ...) OMR_PRINTF(2, 3);
void omr_error_prepend(struct omr_error *err, const char *format, ...) OMR_PRINTF(2, 3);
void omr_error_append(struct omr_error *err, const char *format, ...) OMR_PRINTF(2, 3);

/* These set the error and yield false. They are macros so that static analysis sees the false. */
#define omr_fail(...) (omr_error_set(__VA_ARGS__), false)
#define omr_fail_errno(...) (omr_error_set_errno(__VA_ARGS__), false)
#define omr_fail_memory(err) omr_fail(err, OMR_ERR_NO_MEMORY, "out of memory")

#endif
