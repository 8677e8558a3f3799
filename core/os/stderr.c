#include "core/os/stderr.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/os/file.h"
#include "core/util/text.h"

void omr_print_stderr(const char *prefix, const char *text)
{
	do {
		size_t length = strcspn(text, "\n"), used;
		char line[2048];

		omr_text_escape(line, sizeof(line) / 2, prefix, strlen(prefix));
		used = strlen(line);
		omr_text_escape(line + used, sizeof(line) - used, text, length);
		used = strlen(line);
		line[used] = '\n';
		omr_write_all(2, line, used + 1);
		text += length + (text[length] == '\n');
	} while (*text);
}

void omr_print_notice(const char *format, ...)
{
	struct omr_text notice;
	va_list args;

	va_start(args, format);
	vsnprintf(notice.text, sizeof(notice.text), format, args);
	va_end(args);
	omr_print_stderr(OMR_NOTICE_PREFIX, notice.text);
}
