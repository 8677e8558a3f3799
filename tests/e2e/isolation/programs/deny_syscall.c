/* `deny_syscall NUMBER ERRNO COMMAND...` runs a command for which that system call fails. */
#include <errno.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 4 || seccomp_rule_add(filter, SCMP_ACT_ERRNO(atoi(argv[2])), atoi(argv[1]), 0))
		return 2;
	/* The older way to load a filter. */
	if (atoi(argv[1]) == SCMP_SYS(seccomp))
		seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(prctl), 1,
				 SCMP_A0(SCMP_CMP_EQ, PR_SET_SECCOMP));
	if (seccomp_load(filter) == 0)
		execv(argv[3], argv + 3);
	return 2;
}
