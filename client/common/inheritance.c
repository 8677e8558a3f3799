#include "client/common/inheritance.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "core/array.h"
#include "core/files.h"
#include "core/stream/pipe.h"

static void shed_descriptors(void)
{
	int null = open("/dev/null", O_RDWR);

	for (int fd = 0; null >= 0 && fd <= STDERR_FILENO; fd++)
		if (fd != STDERR_FILENO || fcntl(fd, F_GETFD) < 0)
			dup2(null, fd);
	omr_close_from(OMR_PIPE_MEMORY + 1);
}

static void shed_signals(void)
{
	static const int ignored[] = {SIGPIPE, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	/* A scheduler may signal a whole job, and the program's handler still needs its data. */
	for (size_t i = 0; i < OMR_LENGTH(ignored); i++)
		signal(ignored[i], SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void omr_shed_inheritance(void)
{
	cpu_set_t everywhere;

	shed_descriptors();
	shed_signals();
	/* Under MPI the program is pinned to a busy core. */
	memset(&everywhere, 0xff, sizeof(everywhere));
	sched_setaffinity(0, sizeof(everywhere), &everywhere);
	if (chdir("/"))
		return; /* it only keeps a folder busy */
}
