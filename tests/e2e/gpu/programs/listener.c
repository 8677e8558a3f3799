/* `listener COMMAND...` runs a command that can have no seccomp listener, as in some containers. */
#include <seccomp.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	pid_t command = getpid();

	if (argc < 2 || seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(vhangup), 0) ||
	    seccomp_load(filter))
		return 2;
	/* A process can have one listener. A child holds this one open while the command lives. */
	if (fork() == 0) {
		while (getppid() == command)
			usleep(10000);
		return 0;
	}
	execv(argv[1], argv + 1);
	return 2;
}
