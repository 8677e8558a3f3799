#include "client/cli/doctor/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/util/text.h"

static void print(const char *result, enum omr_check check, const char *text)
{
	static const char *const names[] = {
		[OMR_CHECK_PRELOAD] = "preload",
		[OMR_CHECK_COMPILER] = "compiler",
		[OMR_CHECK_LIBRARIES] = "libraries",
		[OMR_CHECK_KEY] = "key",
		[OMR_CHECK_REACHABILITY] = "reachability",
		[OMR_CHECK_SERVER_KEY] = "server key",
		[OMR_CHECK_AUTHORISATION] = "authorisation",
		[OMR_CHECK_VERSIONS] = "versions",
		[OMR_CHECK_NETWORK] = "link",
		[OMR_CHECK_IMAGES] = "images",
		[OMR_CHECK_LAUNCH] = "launch",
	};
	char line[4096];

	for (const char *name = names[check]; *text; result = name = "") {
		size_t length = strcspn(text, "\n");

		omr_text_escape(line, sizeof(line), text, length);
		printf("%-7s  %-13s  %s\n", result, name, line);
		text += length + (text[length] != '\0');
	}
	fflush(stdout);
}

void omr_doctor_pass(enum omr_check check, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	print("ok", check, text);
}

void omr_doctor_fail(struct omr_check_stats *stats, enum omr_check check,
		     const struct omr_error *err)
{
	stats->failures++;
	print("FAILED", check, err->text);
}

void omr_doctor_skip(struct omr_check_stats *stats, enum omr_check check, const char *reason)
{
	stats->skips++;
	print("skipped", check, reason);
}
