/*
 * Replaces the C library's wide-character output for kernels. The streams that send events cannot
 * take wide characters, so these write to the descriptors behind them, which are sent too.
 */
#undef _FORTIFY_SOURCE /* which would define some of these functions itself */

#include <dlfcn.h>
#include <stdarg.h>
#include <wchar.h>

#include "server/worker/session/events.h"

#define ORIGINAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* Fortified code calls these. */
int __vfwprintf_chk(FILE *stream, int level, const wchar_t *format, va_list arguments);
int __vwprintf_chk(int level, const wchar_t *format, va_list arguments);
int __fwprintf_chk(FILE *stream, int level, const wchar_t *format, ...);
int __wprintf_chk(int level, const wchar_t *format, ...);

int fwide(FILE *stream, int mode)
{
	return ORIGINAL(fwide)(omr_events_wide_stream(stream), mode);
}

int fputws(const wchar_t *text, FILE *stream)
{
	return ORIGINAL(fputws)(text, omr_events_wide_stream(stream));
}

wint_t fputwc(wchar_t character, FILE *stream)
{
	return ORIGINAL(fputwc)(character, omr_events_wide_stream(stream));
}

wint_t putwc(wchar_t character, FILE *stream)
{
	return fputwc(character, stream);
}

wint_t putwchar(wchar_t character)
{
	return fputwc(character, stdout);
}

int vfwprintf(FILE *stream, const wchar_t *format, va_list arguments)
{
	return ORIGINAL(vfwprintf)(omr_events_wide_stream(stream), format, arguments);
}

int vwprintf(const wchar_t *format, va_list arguments)
{
	return vfwprintf(stdout, format, arguments);
}

int __vfwprintf_chk(FILE *stream, int level, const wchar_t *format, va_list arguments)
{
	(void)level;
	return vfwprintf(stream, format, arguments);
}

int __vwprintf_chk(int level, const wchar_t *format, va_list arguments)
{
	return __vfwprintf_chk(stdout, level, format, arguments);
}

/* Defines a function whose last parameters are a format and its arguments. */
#define FORMATTED(name, call, ...)           \
	int name(__VA_ARGS__)                \
	{                                    \
		va_list arguments;           \
		int count;                   \
                                             \
		va_start(arguments, format); \
		count = call;                \
		va_end(arguments);           \
		return count;                \
	}

FORMATTED(wprintf, vwprintf(format, arguments), const wchar_t *format, ...)
FORMATTED(fwprintf, vfwprintf(stream, format, arguments), FILE *stream, const wchar_t *format, ...)
FORMATTED(__wprintf_chk, __vwprintf_chk(level, format, arguments), int level, const wchar_t *format,
	  ...)
FORMATTED(__fwprintf_chk, __vfwprintf_chk(stream, level, format, arguments), FILE *stream,
	  int level, const wchar_t *format, ...)
