#include "server/broker/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/text.h"

void omr_log(const char *format, ...)
{
	char text[2048], line[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	/* Newlines too, so that a peer cannot forge a line. */
	omr_text_escape(line, sizeof(line), text, strlen(text));
	omr_say("omp-remoted: ", line);
}
