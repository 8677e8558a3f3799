/* `deny_syscall NUMBER COMMAND...` runs a command as if Linux lacked that system call. */
#include <errno.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 3 || seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), atoi(argv[1]), 0))
		return 2;
	/* The older way to load a filter. */
	if (atoi(argv[1]) == SCMP_SYS(seccomp))
		seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(prctl), 1,
				 SCMP_A0(SCMP_CMP_EQ, PR_SET_SECCOMP));
	if (seccomp_load(filter) == 0)
		execv(argv[2], argv + 2);
	return 2;
}
