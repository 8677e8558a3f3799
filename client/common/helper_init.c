#include "client/common/helper_init.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "core/ipc/shm.h"
#include "core/os/file.h"
#include "core/os/path.h"
#include "core/util/array.h"

static void close_descriptors(unsigned kept)
{
	int null = open("/dev/null", O_RDWR);
	unsigned fd;

	kept |= 1U << OMR_SHM_SOCKET | 1U << OMR_SHM_MEMORY;
	for (fd = 0; kept >> fd; fd++)
		if (null >= 0 && (!(kept >> fd & 1) || fcntl((int)fd, F_GETFD) < 0))
			dup2(null, (int)fd);
	omr_close_from(fd);
}

static void reset_signals(void)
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

void omr_helper_init(unsigned kept)
{
	cpu_set_t all_cpus;

	omr_path_name_process();
	close_descriptors(kept);
	reset_signals();
	/* Under MPI the program is pinned to a busy core. */
	memset(&all_cpus, 0xff, sizeof(all_cpus));
	sched_setaffinity(0, sizeof(all_cpus), &all_cpus);
	if (chdir("/"))
		return; /* harmless: the program's directory merely stays busy */
}
