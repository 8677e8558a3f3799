/* Preloaded, it answers as RHEL 9.7's kernel does: Landlock has version 6, but refuses scopes. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>

struct ruleset_attributes {
	uint64_t files, network, scopes;
};

long syscall(long number, long a, long b, long c, long d, long e, long f);

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	__typeof__(syscall) *real = (__typeof__(syscall) *)dlsym(RTLD_NEXT, "syscall");
	const struct ruleset_attributes *attributes = (const struct ruleset_attributes *)a;

	if (number == SYS_landlock_create_ruleset && !attributes)
		return 6;
	if (number == SYS_landlock_create_ruleset && attributes->scopes) {
		errno = EINVAL;
		return -1;
	}
	return real(number, a, b, c, d, e, f);
}
