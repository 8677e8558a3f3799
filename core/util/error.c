#include "core/util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct omr_error *err, const char *format, va_list args)
{
	if (!err)
		return;
	size_t used = strlen(err->text);

	vsnprintf(err->text + used, sizeof(err->text) - used, format, args);
}

static void reset(struct omr_error *err, enum omr_cause cause)
{
	if (!err)
		return;
	err->cause = cause;
	err->text[0] = '\0';
	err->where[0] = '\0';
	err->from_device = false;
}

void omr_error_set(struct omr_error *err, enum omr_cause cause, const char *format, ...)
{
	va_list args;

	reset(err, cause);
	va_start(args, format);
	append(err, format, args);
	va_end(args);
}

void omr_error_set_errno(struct omr_error *err, const char *format, ...)
{
	int number = errno;
	va_list args;

	reset(err, OMR_ERR_SYSTEM);
	va_start(args, format);
	append(err, format, args);
	va_end(args);
	omr_error_append(err, ": %s", strerror(number));
}

void omr_error_prepend(struct omr_error *err, const char *format, ...)
{
	char rest[sizeof(err->text)];
	va_list args;

	if (!err)
		return;
	memcpy(rest, err->text, sizeof(rest));
	err->text[0] = '\0';
	va_start(args, format);
	append(err, format, args);
	va_end(args);
	omr_error_append(err, "%s", rest);
}

void omr_error_append(struct omr_error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(err, format, args);
	va_end(args);
}
