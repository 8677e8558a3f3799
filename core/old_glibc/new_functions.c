/*
 * Defines the functions that newer headers make our code call, and that glibc 2.28 lacks. They are
 * hidden, so they replace nobody else's. This file includes no header that declares them, since
 * those headers also make them visible.
 */
#include <sys/syscall.h>

long syscall(long number, ...);

int gettid(void);
int stat(const char *path, void *status);
int fstat(int descriptor, void *status);

int gettid(void)
{
	return (int)syscall(SYS_gettid);
}

int stat(const char *path, void *status)
{
	return (int)syscall(SYS_stat, path, status);
}

int fstat(int descriptor, void *status)
{
	return (int)syscall(SYS_fstat, descriptor, status);
}

/* Since glibc 2.38, the headers rename NAME to a version that also reads the prefix 0b. */
#define AS_BEFORE_C23(type, name)                                     \
	type name(const char *text, char **end, int base);            \
	type __isoc23_##name(const char *text, char **end, int base); \
	type __isoc23_##name(const char *text, char **end, int base)  \
	{                                                             \
		return name(text, end, base);                         \
	}

AS_BEFORE_C23(long, strtol)
AS_BEFORE_C23(long long, strtoll)
AS_BEFORE_C23(unsigned long, strtoul)
AS_BEFORE_C23(unsigned long long, strtoull)
